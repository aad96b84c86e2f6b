id: austen
title: Jane Austen
names: [
  Elinor, Darcy, Emma, Knightley, Marianne, Bingley, Anne, Wentworth, Lizzy, Brandon, Harriet,
  Tilney, Charlotte, Edmund, Georgiana, Gardiner, Catherine, Weston, Louisa, Croft, Kitty,
  Ferrars, Isabella, Harville,
]

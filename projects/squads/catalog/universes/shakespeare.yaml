id: shakespeare
title: Shakespeare
names: [
  Prospero, Viola, Horatio, Portia, Ariel, Beatrice, Benedick, Rosalind, Oberon, Titania, Puck,
  Cordelia, Orlando, Miranda, Mercutio, Imogen, Feste, Hermia, Lysander, Olivia, Sebastian,
  Celia, Duncan, Perdita,
]

id: verne
title: Jules Verne
names: [
  Nemo, Aouda, Fogg, Passepartout, Aronnax, Conseil, Axel, Grauben, Lidenbrock, Ardan, Barbicane,
  Nadia, Strogoff, Paganel, Glenarvan, Helena, Cyrus, Spilett, Pencroft, Herbert, Hatteras,
  Robur, Nicholl, Paulina,
]

id: stars
title: Bright stars
names: [
  Vega, Altair, Rigel, Mira, Sirius, Capella, Deneb, Spica, Antares, Arcturus, Polaris, Castor,
  Pollux, Regulus, Procyon, Canopus, Bellatrix, Aldebaran, Electra, Maia, Mizar, Alcor, Hadar, Shaula,
]

id: norse-myths
title: Norse myths
names: [
  Odin, Freya, Thor, Sif, Baldur, Idun, Heimdall, Frigg, Tyr, Skadi, Bragi, Saga, Mimir, Eir,
  Vidar, Sigyn, Njord, Nanna, Forseti, Sigurd, Hugin, Munin, Gerd, Ullr,
]

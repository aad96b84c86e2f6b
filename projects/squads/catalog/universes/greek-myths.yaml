id: greek-myths
title: Greek myths
names: [
  Athena, Hermes, Daedalus, Ariadne, Apollo, Artemis, Orpheus, Penelope, Atlas, Iris, Perseus,
  Calliope, Theseus, Hestia, Chiron, Circe, Nestor, Clio, Helios, Selene, Jason, Thalia,
  Prometheus, Atalanta,
]

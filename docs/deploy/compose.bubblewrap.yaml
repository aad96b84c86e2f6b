# UNTESTED: its syntax is checked, but it has never been brought up. See README.md.
# Lets bubblewrap work inside the containers of compose.yaml, by loosening Docker's own confinement.

x-with-namespaces: &with-namespaces
  security_opt:
    - seccomp=unconfined # To make a user namespace.
    - apparmor=unconfined # To mount within it.
    - systempaths=unconfined # To mount a /proc of its own.

services:
  web: *with-namespaces # Or the Health page would name another sandbox than the workers use.
  worker: *with-namespaces

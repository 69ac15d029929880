# Builds the unchanged Dockerfile on the stand-in base, and runs it with loopback alone.
services:
  main:
    network_mode: none
    stop_grace_period: 0s
    build:
      network: host
      additional_contexts:
        "python@sha256:519591d6871b7bc437060736b9f7456b8731f1499a57e22e6c285135ae657bf7": docker-image://localhost/pf-drift-stand-in

# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  models:
    command: [export, --target=gpu, --prune, --out=/models, "--instances=${TRITON_INSTANCES:-2}"]

  triton:
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

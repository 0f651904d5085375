# Gives the worker an NVIDIA GPU. In .env: COMPOSE_FILE=docker-compose.yml:docker/compose.gpu.yml
services:
  worker:
    environment:
      # Not "auto", so that a GPU that is missing is an error and not a slow service.
      GLOWHDR_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["${GPU:-0}"]
              capabilities: [gpu]

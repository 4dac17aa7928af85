# Workers on NVIDIA GPUs:  docker compose -f docker-compose.yml -f ops/compose.gpu.yml up
services:
  worker:
    image: judder:gpu
    build: { target: gpu }
    environment: { JUDDER_DEVICE: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

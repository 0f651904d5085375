# From the project's root: docker build -f docker/Dockerfile --target gateway .   (or worker)

FROM python:3.11-slim AS base
# A fixed id, since every container that shares the file store must be the same user.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/glowhdr --no-create-home glowhdr \
    && mkdir -p /var/lib/glowhdr/files /var/lib/glowhdr/cache /var/lib/glowhdr/priors \
    && chown -R glowhdr:glowhdr /var/lib/glowhdr \
    && chmod 700 /var/lib/glowhdr/files /var/lib/glowhdr/cache
ENV PIP_NO_CACHE_DIR=1 \
    PIP_ROOT_USER_ACTION=ignore \
    GLOWHDR_STORE_URL=/var/lib/glowhdr/files \
    GLOWHDR_DATA_DIR=/var/lib/glowhdr/cache \
    GLOWHDR_PRIORS_DIR=/var/lib/glowhdr/priors
WORKDIR /opt/glowhdr
# The dependencies get a layer of their own, which a change of code leaves alone.
COPY pyproject.toml pyproject.toml
COPY docker/requirements.py docker/requirements.py


FROM base AS gateway
ARG EXTRAS="deploy heic"
RUN python docker/requirements.py --without-networks $EXTRAS > requirements.txt \
    && pip install --requirement requirements.txt
COPY . .
RUN pip install --no-deps .
# Any address but loopback demands API keys.
ENV GLOWHDR_HOST=0.0.0.0 \
    GLOWHDR_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=90s CMD ["python", "docker/health.py", "gateway"]
CMD ["glowhdr", "gateway"]


FROM base AS worker
ARG EXTRAS="deploy heic"
# The default build of torch brings its own CUDA libraries, and runs on the CPU where there is no
# GPU. For another build, such as the far smaller one for CPUs, name PyTorch's index of it.
ARG TORCH_INDEX=""
RUN if [ -n "$TORCH_INDEX" ]; then pip install --index-url "$TORCH_INDEX" torch torchvision; fi
RUN python docker/requirements.py $EXTRAS > requirements.txt \
    && pip install --requirement requirements.txt
COPY . .
RUN pip install --no-deps .
ENV HF_HOME=/var/lib/glowhdr/cache/hub
USER 10001:10001
HEALTHCHECK --interval=30s --timeout=20s --start-period=180s CMD ["python", "docker/health.py", "worker"]
CMD ["glowhdr", "worker"]

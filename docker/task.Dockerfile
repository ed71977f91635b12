ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE} AS installer
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_NO_CACHE=1 UV_SYSTEM_CERTS=1

# Pods neither crawl nor publish. Only a change in the list written here installs the packages again.
FROM installer AS pins
# TORCH is uv's name for a build of torch, such as cpu or cu130. Empty takes it from where the rest comes from.
ARG TORCH=cpu
ARG UV_DEFAULT_INDEX
ARG UV_FIND_LINKS
WORKDIR /source
COPY pyproject.toml requirements.txt ./
RUN printf '%s\n' cssselect extruct lxml mlflow parsel protego w3lib > unused.txt \
    && uv pip compile pyproject.toml --constraints requirements.txt --excludes unused.txt \
        ${TORCH:+--torch-backend "$TORCH"} --quiet --no-header --no-annotate --output-file pins.txt

FROM installer
ARG TORCH=cpu
ARG UV_DEFAULT_INDEX
ARG UV_FIND_LINKS
ENV VIRTUAL_ENV=/opt/whystars PATH=/opt/whystars/bin:$PATH HF_HUB_CACHE=/opt/models
COPY --from=pins /source/pins.txt /opt/pins.txt
RUN uv venv "$VIRTUAL_ENV" \
    && uv pip install --compile-bytecode --no-deps ${TORCH:+--torch-backend "$TORCH"} --requirements /opt/pins.txt \
    && useradd --uid 10001 --create-home whystars

# With its models in the image, a pod downloads nothing, and every pod reads the same revision.
ARG MODELS="sentence-transformers/all-MiniLM-L6-v2 google/flan-t5-base"
RUN mkdir "$HF_HUB_CACHE" \
    && for model in $MODELS; do \
        HF_HUB_DISABLE_XET=1 hf download "$model" --include '*.json' --include '*.txt' --include '*.model' \
            --include 'model*.safetensors' || exit; \
    done \
    && chown -R whystars "$HF_HUB_CACHE"

COPY . /opt/source
RUN uv pip install --compile-bytecode --no-deps /opt/source

USER 10001
WORKDIR /home/whystars
ENTRYPOINT ["whystars"]
CMD ["--help"]

ARG BASE_IMAGE=apache/airflow:slim-3.4.1-python3.11
FROM ${BASE_IMAGE} AS installer
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_NO_CACHE=1 UV_SYSTEM_CERTS=1

# Only a change in the list written here installs the packages again.
# The Helm chart logs users in with fab, which needs an older dateutil than the pinned one.
FROM installer AS pins
# LEAVE_OUT="" keeps torch, for an Airflow that runs every stage itself. TORCH is as in task.Dockerfile.
ARG LEAVE_OUT="captum torch transformers"
ARG TORCH=cpu
ARG UV_DEFAULT_INDEX
ARG UV_FIND_LINKS
WORKDIR /tmp
COPY pyproject.toml requirements.txt ./
RUN echo "$LEAVE_OUT" | tr ' ' '\n' > unused.txt \
    && echo 'apache-airflow[cncf-kubernetes,fab,postgres]' > providers.txt \
    && grep -v '^python-dateutil==' requirements.txt > constraints.txt \
    && uv pip compile pyproject.toml providers.txt --extra airflow --constraints constraints.txt \
        --excludes unused.txt ${TORCH:+--torch-backend "$TORCH"} --quiet --no-header --no-annotate \
        --output-file pins.txt

FROM installer
ARG TORCH=cpu
ARG UV_DEFAULT_INDEX
ARG UV_FIND_LINKS
ENV AIRFLOW_HOME=/opt/airflow AIRFLOW__CORE__LOAD_EXAMPLES=false
COPY --from=pins /tmp/pins.txt /opt/pins.txt
RUN uv pip install --python "$(command -v python)" --compile-bytecode --no-deps \
    ${TORCH:+--torch-backend "$TORCH"} --requirements /opt/pins.txt

COPY --chown=50000:0 . /opt/source
RUN uv pip install --python "$(command -v python)" --compile-bytecode --no-deps /opt/source
COPY --chown=50000:0 dags /opt/airflow/dags
COPY --chown=50000:0 plugins /opt/airflow/plugins

USER 50000

FROM python:3.12.12-slim-trixie AS base
# Kernels compiled for the builder's own processor would be compiled again on any other.
ENV PATH=/opt/triagist/bin:$PATH NUMBA_CPU_NAME=generic

FROM base AS build
ARG EXTRAS=s3
WORKDIR /src
COPY . .
RUN python -m venv /opt/triagist \
 && pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]" \
 && pip uninstall --yes pip \
 && find /opt/triagist/lib -type d -name tests -prune -exec rm -r {} + \
 && install -m 755 deploy/entrypoint.sh /opt/triagist/bin/entrypoint
# Training and classifying the sample compiles the kernels, so that a container starts at once.
ENV NUMBA_CACHE_DIR=/opt/triagist/kernels
RUN triagist train cli/triagist_cli/sample/tickets.csv \
 && triagist classify cli/triagist_cli/sample/tickets.csv --top-terms 1 > /dev/null \
 && chmod -R a+rX /opt/triagist/kernels

FROM base
COPY --from=build /opt/triagist /opt/triagist
RUN useradd --uid 10001 --user-group --no-create-home triagist \
 && install -d -o triagist -g triagist /data/models
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels \
    TRIAGIST_STORE=/data/models TRIAGIST_METRICS_HOST=0.0.0.0
WORKDIR /data
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["/opt/triagist/bin/entrypoint"]
CMD ["worker"]

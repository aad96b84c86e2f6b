# UNTESTED: this image has never been built. README.md says what was checked instead.
#
#   docker build --file docs/deploy/Dockerfile --tag agentweaver .

FROM python:3.11-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/agentweaver \
    && /opt/agentweaver/bin/pip install --no-cache-dir --constraint requirements.lock ".[chat,redis]"

FROM python:3.11-slim-trixie
# Agents' commands and your checks run in this image. Add your projects' toolchains to the list.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap curl git make openssh-client postgresql-client procps \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/agentweaver /opt/agentweaver
RUN ln -s /opt/agentweaver/bin/agentweaver /usr/local/bin/ \
    && useradd --create-home --uid 1000 agentweaver \
    && install --directory --owner agentweaver --group agentweaver --mode 0700 /data

USER 1000
WORKDIR /home/agentweaver
ENV AGENTWEAVER_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["agentweaver"]
CMD ["serve", "--host", "0.0.0.0"]

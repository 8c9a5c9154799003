FROM python:3.11.13-slim-bookworm AS build
WORKDIR /source
COPY . .
# The `export` extra lets the same image write Triton's repository for a CPU or a GPU.
RUN python -m venv /opt/finevents \
    && /opt/finevents/bin/pip install --no-cache-dir --constraint constraints.txt ".[export]"

FROM python:3.11.13-slim-bookworm
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home finevents && install -d -o finevents /models
COPY --from=build /opt/finevents /opt/finevents
ENV PATH=/opt/finevents/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/finevents
ENTRYPOINT ["finevents"]
CMD ["worker"]

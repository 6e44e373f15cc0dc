FROM golang:1.26 AS build
RUN apt-get update && apt-get install -y --no-install-recommends fonts-wqy-microhei
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s ${VERSION:+-X main.version=${VERSION#v}}" -o /kwdb-mcp-server ./hosts/native/cmd/kwdb-mcp-server
RUN mkdir /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A font for Chinese in charts, with its licence.
COPY --from=build /usr/share/fonts/truetype/wqy/wqy-microhei.ttc /usr/share/fonts/
COPY --from=build /usr/share/doc/fonts-wqy-microhei/copyright /usr/share/doc/fonts-wqy-microhei/
COPY --from=build /kwdb-mcp-server /
# The server keeps its own files here, such as the token that it makes.
COPY --from=build --chown=65534:65534 /state /state
ENV XDG_CONFIG_HOME=/state
VOLUME /state
USER 65534:65534
EXPOSE 8080
ENTRYPOINT ["/kwdb-mcp-server"]

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -X main.version=$VERSION" -o /kwdb-mcp-server ./hosts/native/cmd/kwdb-mcp-server

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /kwdb-mcp-server /
USER 65534:65534
EXPOSE 8080
ENTRYPOINT ["/kwdb-mcp-server"]

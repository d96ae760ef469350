//! Runs a real S3 server on loopback, with its own keys and data directory.
//!
//! `weed`, `minio` or `garage` must be on the `PATH`. conda-forge has them as `seaweedfs`, `minio-server`
//! and `garage`.
//!
//! The S3 tests and benchmarks use this crate. The notes on `ServerKind` say how each server differs from
//! Amazon S3.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The name of the only bucket.
pub const BUCKET: &str = "saves";
/// Garage accepts only keys of this form. They protect nothing but a temporary server on loopback.
const ACCESS_KEY: &str = "GK000000000000000000000001";
const SECRET_KEY: &str = "0000000000000000000000000000000000000000000000000000000000000001";
const START_TIMEOUT: Duration = Duration::from_secs(120);
const SEAWEED_PORT_OPTIONS: [&str; 8] = [
    "s3.port",
    "master.port",
    "s3.port.grpc",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
];

/// An implementation of S3.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerKind {
    /// It treats a backslash in a key as a slash.
    SeaweedFs,
    /// It accepts `If-Match` on a missing key.
    Minio,
    /// It ignores `If-Match` and `If-None-Match`.
    Garage,
}

/// A running server. It is killed when this is dropped.
#[derive(Debug)]
pub struct Server {
    kind: ServerKind,
    process: Option<Child>,
    /// The first one serves S3.
    ports: [u16; 8],
    directory: TempDir,
}

impl Server {
    /// Starts a server, and returns once [`BUCKET`] exists.
    pub fn start(kind: ServerKind) -> Self {
        let listeners = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").expect("a port is free"));
        let ports = listeners.map(|listener| listener.local_addr().expect("the listener is bound").port());
        let directory = tempfile::tempdir().expect("a temporary directory can be created");
        let mut server = Self { kind, process: None, ports, directory };
        server.write_configuration().expect("the temporary directory can be written");
        server.resume();
        match kind {
            ServerKind::SeaweedFs => server.create_seaweed_bucket(),
            ServerKind::Minio => {}
            ServerKind::Garage => server.create_garage_bucket(),
        }
        server
    }

    fn write_configuration(&self) -> std::io::Result<()> {
        let (directory, [s3_port, rpc_port, ..]) = (self.directory.path(), self.ports);
        match self.kind {
            ServerKind::SeaweedFs => fs::write(
                directory.join("keys.json"),
                format!(
                    r#"{{"identities": [{{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
                    "credentials": [{{"accessKey": "{ACCESS_KEY}", "secretKey": "{SECRET_KEY}"}}]}}]}}"#
                ),
            ),
            // On a single drive, MinIO serves each directory as a bucket.
            ServerKind::Minio => fs::create_dir_all(directory.join("data").join(BUCKET)),
            ServerKind::Garage => fs::write(
                directory.join("garage.toml"),
                format!(
                    "metadata_dir = 'meta'\ndata_dir = 'data'\ndb_engine = 'sqlite'\nreplication_factor = 1\n\
                    rpc_bind_addr = '127.0.0.1:{rpc_port}'\nrpc_public_addr = '127.0.0.1:{rpc_port}'\n\
                    rpc_secret = '{SECRET_KEY}'\n\
                    [s3_api]\ns3_region = 'us-east-1'\napi_bind_addr = '127.0.0.1:{s3_port}'\n"
                ),
            ),
        }
    }

    fn create_command(&self) -> Command {
        let mut command = Command::new(match self.kind {
            ServerKind::SeaweedFs => "weed",
            ServerKind::Minio => "minio",
            ServerKind::Garage => "garage",
        });
        command.current_dir(&self.directory).env("GARAGE_CONFIG_FILE", "garage.toml");
        command
    }

    fn create_seaweed_bucket(&self) {
        let ports = self.ports;
        let mut command = self.create_command();
        command.args(["shell", &format!("-master=127.0.0.1:{}.{}", ports[1], ports[3])]);
        command.arg(format!("-filer=127.0.0.1:{}.{}", ports[6], ports[7]));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut shell = command.spawn().expect("`weed` runs");
        let mut input = shell.stdin.take().expect("standard input is piped");
        writeln!(input, "s3.bucket.create -name {BUCKET}").expect("the shell reads its input");
        drop(input);
        assert!(shell.wait().expect("the shell exits").success(), "the bucket could not be created");
    }

    fn create_garage_bucket(&self) {
        let run_garage = |arguments: &str| {
            let output = self.create_command().args(arguments.split(' ')).output().expect("`garage` runs");
            assert!(
                output.status.success(),
                "garage {arguments}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            String::from_utf8_lossy(&output.stdout).into_owned()
        };
        let node_address = run_garage("node id -q");
        let node_id = node_address.split('@').next().unwrap_or_default().trim();
        run_garage(&format!("layout assign -z local -c 1G {node_id}"));
        run_garage("layout apply --version 1");
        run_garage(&format!("key import --yes {ACCESS_KEY} {SECRET_KEY}"));
        run_garage(&format!("bucket create {BUCKET}"));
        run_garage(&format!("bucket allow --read --write {BUCKET} --key {ACCESS_KEY}"));
    }

    /// Starts the server on its ports and files, as after [`Self::kill`].
    pub fn resume(&mut self) {
        let mut command = self.create_command();
        match self.kind {
            ServerKind::SeaweedFs => command
                .args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"])
                .args(["-s3", "-s3.config=keys.json", "-s3.port.iceberg=0"])
                .args(["-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.preStopSeconds=0"])
                .args(
                    SEAWEED_PORT_OPTIONS.iter().zip(self.ports).map(|(name, port)| format!("-{name}={port}")),
                ),
            ServerKind::Minio => command
                .args([
                    "server",
                    "data",
                    "--certs-dir=certs",
                    &format!("--address=127.0.0.1:{}", self.get_port()),
                ])
                .envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)])
                .envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]),
            ServerKind::Garage => command.arg("server"),
        };
        let log_path = self.directory.path().join("log");
        command.stdout(Stdio::null()).stderr(File::create(&log_path).expect("the log can be created"));
        self.process = Some(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")));
        let start = Instant::now();
        while !self.is_ready() {
            assert!(start.elapsed() < START_TIMEOUT, "{}", fs::read_to_string(&log_path).unwrap_or_default());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn is_ready(&self) -> bool {
        // MinIO accepts connections before it serves requests.
        let (path, expected_prefix) = match self.kind {
            ServerKind::Minio => ("/minio/health/cluster", "HTTP/1.0 200"),
            ServerKind::SeaweedFs | ServerKind::Garage => ("/status", "HTTP/1."),
        };
        let request_status_line = || {
            let mut stream = TcpStream::connect(("127.0.0.1", self.get_port()))?;
            stream.set_read_timeout(Some(Duration::from_secs(5)))?;
            write!(stream, "GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")?;
            let mut status_line = [0; 12];
            stream.read_exact(&mut status_line).map(|()| status_line)
        };
        request_status_line().is_ok_and(|status_line| status_line.starts_with(expected_prefix.as_bytes()))
    }

    /// Kills the server without letting it finish any request.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill().and_then(|()| process.wait());
        }
    }

    /// Returns the port that serves S3.
    pub fn get_port(&self) -> u16 {
        self.ports[0]
    }

    /// Returns the environment variables for a client. With them it looks up no credentials elsewhere.
    pub fn get_client_variables(&self) -> [(&'static str, String); 6] {
        [
            ("AWS_ENDPOINT", format!("http://127.0.0.1:{}", self.get_port())),
            ("AWS_ALLOW_HTTP", "true".to_owned()),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("AWS_BUCKET", BUCKET.to_owned()),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.to_owned()),
        ]
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

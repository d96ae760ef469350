//! Builds the npm package, then the web page into `target/web/site`, and serves it on the loopback interface.
//!
//! The output is static, so any static host can serve it. This program assumes that it runs in the checkout
//! in which it was compiled.

mod build;

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::Parser;
use tiny_http::{Header, Response, Server};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// The TCP port; 0 selects a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Build the page and exit
    #[arg(long)]
    no_serve: bool,
    /// Serve what was built last
    #[arg(long, conflicts_with_all = ["no_serve", "package_only", "with_game"])]
    no_build: bool,
    /// Build only the npm package, in bindings/js, and exit
    #[arg(long)]
    package_only: bool,
    /// Also build the example game that the browser tests run
    #[arg(long)]
    with_game: bool,
}

fn get_content_type(file_name: &str) -> &'static str {
    match file_name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "text/plain",
    }
}

/// Reads the entry of `site_directory` that is named `file_name`, or returns `None` if there is none.
///
/// `file_name` is compared with the directory's entries and never joined to a path, which prevents path
/// traversal.
fn read_site_file(site_directory: &Path, file_name: &str) -> Result<Option<Vec<u8>>> {
    for entry in fs::read_dir(site_directory)?.flatten() {
        if entry.file_name() == file_name {
            return Ok(Some(fs::read(entry.path())?));
        }
    }
    Ok(None)
}

/// Prints the site's URL on standard output, then serves `site_directory` until the process is killed.
fn serve_site(site_directory: &Path, port: u16) -> Result<()> {
    let server = Server::http(("127.0.0.1", port))
        .map_err(|error| anyhow!("could not listen on port {port}: {error}"))?;
    println!("http://{}/", server.server_addr());
    for request in server.incoming_requests() {
        let file_name = match request.url().trim_start_matches('/') {
            "" => "index.html",
            file_name => file_name,
        };
        let header = Header::from_bytes("Content-Type", get_content_type(file_name))
            .expect("every content type is ASCII");
        // A write error, such as a closed connection, affects only this request.
        _ = match read_site_file(site_directory, file_name)? {
            Some(bytes) => request.respond(Response::from_data(bytes).with_header(header)),
            None => request.respond(Response::empty(404)),
        };
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let repository_root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let site_directory = repository_root.join("target/web/site");
    if arguments.no_build {
        return serve_site(&site_directory, arguments.port);
    }
    build::build_package(&repository_root)?;
    if arguments.package_only {
        return Ok(());
    }
    build::build_page(&repository_root)?;
    if arguments.with_game {
        build::build_game(&repository_root, &site_directory)?;
    }
    if arguments.no_serve {
        return Ok(());
    }
    serve_site(&site_directory, arguments.port)
}

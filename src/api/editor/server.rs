//! Serves the editor on the loopback interface, to clients that know its URL.
//!
//! The URL contains a random token, which excludes other web pages and other users of the machine. The checks of
//! `Host` and `Origin` also prevent DNS rebinding. No file is ever served.

use std::fmt::Display;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde::Serialize;
use sha2::{Digest, Sha256};
use tiny_http::{Header, Method, Request, Response, Server};

use super::context::create_context;
use super::preview::create_preview;
use super::traces::TraceStore;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::report::editor::render_editor_page;
use crate::signal::CsvTable;
use crate::system::Interrupt;

const INTERRUPT_POLL_INTERVAL: Duration = Duration::from_millis(100);

const FORM_LIMIT: BodyLimit = BodyLimit { content: "requirement", max_bytes: 64 << 10, label: "64 KiB" };
const TRACE_LIMIT: BodyLimit = BodyLimit { content: "file", max_bytes: 64 << 20, label: "64 MiB" };

const SECURITY_HEADERS: [(&str, &str); 4] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

#[derive(Debug)]
struct BodyLimit {
    content: &'static str,
    max_bytes: usize,
    label: &'static str,
}

/// Why a request is rejected. The page shows the message.
#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error("Open the whole address that “falsum edit” printed.")]
    Forbidden,
    #[error("There is no such page.")]
    NotFound,
    #[error("The {} is over {}.", .0.content, .0.label)]
    TooLarge(BodyLimit),
    #[error("The file's name is missing.")]
    MissingFileName,
    #[error(transparent)]
    UnreadableBody(#[from] io::Error),
    #[error(transparent)]
    InvalidForm(#[from] serde_json::Error),
    #[error(transparent)]
    InvalidTrace(#[from] Error),
}

impl RequestError {
    fn get_status_code(&self) -> u16 {
        match self {
            Self::MissingFileName
            | Self::UnreadableBody(_)
            | Self::InvalidForm(_)
            | Self::InvalidTrace(_) => 400,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::TooLarge(_) => 413,
        }
    }
}

struct ResponseBody {
    media_type: &'static str,
    text: String,
}

impl ResponseBody {
    fn from_json(value: &impl Serialize) -> Self {
        let text = serde_json::to_string(value).expect("a response is valid JSON");
        Self { media_type: "application/json", text }
    }
}

/// The HTTP server of `falsum edit`. It listens from its creation, and responds during [`EditorServer::serve`].
pub struct EditorServer {
    server: Server,
    port: u16,
    token: String,
    problem: Option<Problem>,
    traces: TraceStore,
}

impl EditorServer {
    /// Listens on `port`, or on any free port if that is 0. The editor suggests the signals of `problem` and of the
    /// CSV file at `trace_path`.
    pub fn new(problem: Option<Problem>, trace_path: Option<&Path>, port: u16) -> Result<Self> {
        let traces = TraceStore::new(trace_path.map(CsvTable::read).transpose()?);
        let to_error =
            |cause: &dyn Display| Error::Argument(format!("cannot listen on port {port}: {cause}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| to_error(&cause))?;
        let port = listener.local_addr().map_err(|cause| to_error(&cause))?.port();
        let server = Server::from_listener(listener, None).map_err(|cause| to_error(&cause))?;
        let token = format!("{:032x}", rand::random::<u128>());
        Ok(Self { server, port, token, problem, traces })
    }

    /// The URL of the page, including the token.
    pub fn format_url(&self) -> String {
        format!("http://{}:{}/{}/", Ipv4Addr::LOCALHOST, self.port, self.token)
    }

    /// Handles requests until `interrupt` is raised.
    pub fn serve(self, interrupt: &Interrupt) -> Result<()> {
        let editor = Arc::new(self);
        while !interrupt.is_raised() {
            let received = editor.server.recv_timeout(INTERRUPT_POLL_INTERVAL);
            if let Some(request) = received.map_err(Error::io("the editor's socket"))? {
                // With a thread for each request, one that stalls blocks no other.
                let editor = editor.clone();
                _ = thread::Builder::new().spawn(move || editor.handle_request(request));
            }
        }
        Ok(())
    }

    fn handle_request(&self, mut request: Request) {
        let (status_code, body) = match self.route_request(&mut request) {
            Ok(body) => (200, body),
            Err(error) => {
                (error.get_status_code(), ResponseBody { media_type: "text/plain", text: error.to_string() })
            }
        };
        let content_type = format!("{}; charset=utf-8", body.media_type);
        let mut response = Response::from_data(body.text).with_status_code(status_code);
        for (name, value) in SECURITY_HEADERS.into_iter().chain([("Content-Type", content_type.as_str())]) {
            response.add_header(Header::from_bytes(name, value).expect("the header is ASCII"));
        }
        // This fails if the client has disconnected, which needs no handling.
        _ = request.respond(response);
    }

    fn route_request(&self, request: &mut Request) -> Result<ResponseBody, RequestError> {
        let url = self.authorize_request(request)?;
        let (path, trace_id) = match url.split_once("?trace=") {
            Some((path, trace_id)) => (path, Some(trace_id)),
            None => (url.as_str(), None),
        };
        let problem = self.problem.as_ref();
        match (request.method(), path) {
            (Method::Get, "") => Ok(ResponseBody { media_type: "text/html", text: render_editor_page() }),
            (Method::Post, "context") => {
                Ok(ResponseBody::from_json(&create_context(problem, &self.traces, trace_id)))
            }
            (Method::Post, "preview") => {
                let form = serde_json::from_slice(&read_body(request, FORM_LIMIT)?)?;
                Ok(ResponseBody::from_json(&create_preview(&form, problem, &self.traces, trace_id)))
            }
            (Method::Post, "trace") => {
                let trace_id = self.store_upload(&read_body(request, TRACE_LIMIT)?)?;
                Ok(ResponseBody::from_json(&create_context(problem, &self.traces, Some(&trace_id))))
            }
            _ => Err(RequestError::NotFound),
        }
    }

    /// The part of the URL after the token, if `request` comes from the editor's own page.
    fn authorize_request(&self, request: &Request) -> Result<String, RequestError> {
        let host = get_header(request, "Host").ok_or(RequestError::Forbidden)?;
        // The port is not checked, as a tunnel may use another one.
        let is_local_host = matches!(host.split(':').next(), Some("127.0.0.1" | "localhost"));
        let is_same_origin =
            get_header(request, "Origin").is_none_or(|origin| origin == format!("http://{host}"));
        let (token, remainder) = request
            .url()
            .strip_prefix('/')
            .and_then(|path| path.split_once('/'))
            .ok_or(RequestError::Forbidden)?;
        // The time of a comparison of hashes reveals nothing about the token.
        let is_valid_token = Sha256::digest(token) == Sha256::digest(&self.token);
        if is_local_host && is_same_origin && is_valid_token {
            Ok(remainder.into())
        } else {
            Err(RequestError::Forbidden)
        }
    }

    /// Stores a CSV file and returns its id. `body` is the file's name, a NUL and its content.
    fn store_upload(&self, body: &[u8]) -> Result<String, RequestError> {
        let body = String::from_utf8_lossy(body);
        let (file_name, content) = body.split_once('\0').ok_or(RequestError::MissingFileName)?;
        Ok(self.traces.insert(CsvTable::parse(file_name, content)?))
    }
}

fn get_header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn read_body(request: &mut Request, limit: BodyLimit) -> Result<Vec<u8>, RequestError> {
    if request.body_length().is_some_and(|length| length > limit.max_bytes) {
        return Err(RequestError::TooLarge(limit));
    }
    let mut body = Vec::new();
    request.as_reader().take(limit.max_bytes as u64 + 1).read_to_end(&mut body)?;
    if body.len() > limit.max_bytes { Err(RequestError::TooLarge(limit)) } else { Ok(body) }
}

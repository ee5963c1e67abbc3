//! A running `falsum edit`, an HTTP client for it, and builders of the forms that it receives.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::TestDirectory;

pub struct EditorProcess {
    process: Child,
    pub url: String,
    /// With the port.
    pub host: String,
    pub token: String,
}

pub struct HttpResponse {
    pub status_code: u16,
    pub headers: String,
    pub body: String,
}

impl EditorProcess {
    pub fn start(directory: &TestDirectory, arguments: &str) -> Self {
        let mut process = directory.create_falsum_command(arguments).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) =
            url.strip_prefix("http://").unwrap().trim_end_matches('/').split_once('/').unwrap();
        Self { process, host: host.into(), token: token.into(), url }
    }

    /// Each line of `headers` must end with CRLF.
    pub fn send_request(&self, method_and_path: &str, headers: &str, body: &str) -> HttpResponse {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        write!(stream, "{method_and_path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (headers, body) = response.split_once("\r\n\r\n").unwrap();
        let status_code = headers.split(' ').nth(1).unwrap().parse().unwrap();
        HttpResponse { status_code, headers: headers.into(), body: body.into() }
    }

    pub fn post_body(&self, path: &str, body: &str) -> HttpResponse {
        self.send_request(&format!("POST /{}/{path}", self.token), &format!("Host: {}\r\n", self.host), body)
    }

    /// An object with the key `Ok` or `Err`.
    pub fn request_preview(&self, form: &Value) -> Value {
        serde_json::from_str(&self.post_body("preview", &form.to_string()).body).unwrap()
    }
}

impl Drop for EditorProcess {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn create_condition(signal: &str, relation: &str, value: &str) -> Value {
    json!({"kind": "condition", "signal": signal, "relation": relation, "value": value})
}

pub fn create_template(kind: &str, [from, to, length]: [&str; 3], operands: &[&Value]) -> Value {
    json!({"kind": kind, "from": from, "to": to, "length": length, "parts": operands})
}

pub fn create_connective(kind: &str, operands: &[&Value]) -> Value {
    json!({"kind": kind, "parts": operands})
}

//! Headless Chromium, controlled through its DevTools protocol over a pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::wait_until;

const PROGRAM_NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

/// DevTools events that a correct page never causes.
const LOG_EVENTS: [&str; 3] = ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"];

/// A key's name in the DOM, its virtual key code, and the text that it types.
pub struct Key {
    name: &'static str,
    code: u32,
    text: &'static str,
}

impl Key {
    pub const TAB: Self = Self { name: "Tab", code: 9, text: "" };
    pub const ENTER: Self = Self { name: "Enter", code: 13, text: "\r" };
    pub const ARROW_DOWN: Self = Self { name: "ArrowDown", code: 40, text: "" };
}

pub struct Browser {
    process: Child,
    responses: BufReader<ChildStdout>,
    session_id: Option<Value>,
    events: Vec<Value>,
    /// The prefix of every URL that the page may request.
    page_url: String,
}

impl Browser {
    /// `None` if Chromium is not installed.
    pub fn start(profile_directory: &Path) -> Option<Self> {
        let is_installed = |name: &&str| {
            Command::new(name).arg("--version").output().is_ok_and(|output| output.status.success())
        };
        let Some(program) = PROGRAM_NAMES.into_iter().find(is_installed) else {
            // The test harness would capture the output of `eprintln`.
            _ = writeln!(std::io::stderr(), "skipped the browser test: Chromium is not installed");
            return None;
        };
        // Chromium reads requests from descriptor 3 and writes responses to descriptor 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh", program])
            .args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--remote-debugging-pipe",
            ])
            .args([
                "--disable-background-networking",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ])
            .arg(format!("--user-data-dir={}", profile_directory.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let responses = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, responses, session_id: None, events: Vec::new(), page_url: String::new() };
        let target =
            browser.call_method("Target.createTarget", json!({"url": "about:blank"}))["targetId"].clone();
        let attached =
            browser.call_method("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session_id = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call_method(&format!("{domain}.enable"), json!({}));
        }
        Some(browser)
    }

    pub fn call_method(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session_id) = &self.session_id {
            request["sessionId"] = session_id.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.responses.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("Chromium has ended");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            assert!(
                message["error"].is_null() && message["method"] != "Page.javascriptDialogOpening",
                "{message}"
            );
            if message["id"] == 1 {
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn evaluate_script(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut response = self.call_method("Runtime.evaluate", params);
        assert!(response["exceptionDetails"].is_null(), "{expression}: {response}");
        response["result"]["value"].take()
    }

    pub fn open_file(&mut self, file: &Path) {
        self.open_url(&format!("file://{}", file.display()));
    }

    pub fn open_url(&mut self, url: &str) {
        self.events.clear();
        self.page_url = url.into();
        self.call_method("Page.navigate", json!({"url": url}));
        let is_loaded =
            format!("location.href.startsWith({}) && document.readyState == 'complete'", json!(url));
        wait_until(|| self.evaluate_script(&is_loaded) == true);
    }

    pub fn emulate_screen(&mut self, width: usize, height: usize, color_scheme: &str) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call_method("Emulation.setDeviceMetricsOverride", metrics);
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": color_scheme}]});
        self.call_method("Emulation.setEmulatedMedia", media);
    }

    /// Writes `target/tmp/NAME.png`.
    pub fn save_screenshot(&mut self, name: &str) {
        let response = self.call_method("Page.captureScreenshot", json!({}));
        let png = base64::prelude::BASE64_STANDARD.decode(response["data"].as_str().unwrap()).unwrap();
        fs::write(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), png).unwrap();
    }

    /// Moves the mouse over the element, to `width_fraction` of its width.
    pub fn hover_element(&mut self, selector: &str, width_fraction: f64) {
        self.dispatch_mouse_events(selector, width_fraction, &["mouseMoved"]);
    }

    pub fn click_element(&mut self, selector: &str) {
        self.dispatch_mouse_events(selector, 0.5, &["mouseMoved", "mousePressed", "mouseReleased"]);
    }

    fn dispatch_mouse_events(&mut self, selector: &str, width_fraction: f64, event_types: &[&str]) {
        let position = self.evaluate_script(&format!(
            "{{ const element = document.querySelector('{selector}');
               element.scrollIntoView({{block: 'center'}});
               const box = element.getBoundingClientRect();
               [box.x + {width_fraction} * box.width, box.y + box.height / 2] }}"
        ));
        for event_type in event_types {
            let event = json!({"type": event_type, "x": position[0], "y": position[1], "button": "left", "clickCount": 1});
            self.call_method("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press_key(&mut self, key: Key, repeat_count: usize) {
        for event_type in ["keyDown", "keyUp"].repeat(repeat_count) {
            let event = json!({"type": event_type, "key": key.name, "windowsVirtualKeyCode": key.code, "text": key.text});
            self.call_method("Input.dispatchKeyEvent", event);
        }
    }

    /// Replaces the text of the focused field.
    pub fn type_text(&mut self, text: &str) {
        self.evaluate_script("document.activeElement.select()");
        self.call_method("Input.insertText", json!({"text": text}));
    }

    pub fn choose_file(&mut self, input_id: &str, path: &Path) {
        let expression = format!("document.getElementById('{input_id}')");
        let input = self.call_method("Runtime.evaluate", json!({"expression": expression}));
        self.call_method(
            "DOM.setFileInputFiles",
            json!({"objectId": input["result"]["objectId"], "files": [path]}),
        );
    }

    /// The text of the element `id`; empty if the page has no such element yet.
    pub fn read_text(&mut self, id: &str) -> String {
        let text = self.evaluate_script(&format!("document.getElementById('{id}')?.textContent ?? ''"));
        text.as_str().unwrap().into()
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, id: &str, fragment: &str) {
        wait_until(|| self.read_text(id).contains(fragment));
    }

    /// Asserts that every plot is drawn and fits, and that the page has logged nothing and loaded nothing else.
    pub fn assert_page_is_valid(&mut self) {
        let invalid_figure_count = "[...document.querySelectorAll('figure')].filter((figure) => {
            const svg = figure.querySelector('svg');
            return !svg || /NaN|Infinity/.test(svg.innerHTML) || svg.getAttribute('width') != figure.clientWidth;
        }).length";
        wait_until(|| self.evaluate_script(invalid_figure_count) == 0);
        assert_eq!(
            self.evaluate_script(
                "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
            ),
            true
        );
        for event in &self.events {
            assert!(LOG_EVENTS.iter().all(|method| event["method"] != *method), "{event}");
            let url = event["params"]["request"]["url"].as_str();
            assert!(
                url.is_none_or(|url| url.starts_with(&self.page_url) || url.starts_with("data:")),
                "{event}"
            );
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // `wait` closes the pipe, which makes Chromium exit.
        _ = self.process.wait();
    }
}

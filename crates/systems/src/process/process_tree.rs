//! Ends the processes that a simulator has started, also after falsum itself has been killed.

use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Reads a process id, waits for the end of its input, and then ends that process's group and descendants in the
/// same way as `ChildProcess::stop`.
const WATCHDOG_SCRIPT: &str = r#"
list_descendants() {
    for child in $(grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status | cut -d/ -f3); do
        echo "$child"
        list_descendants "$child"
    done
}
read -r leader || exit
read -r _
descendants=$(list_descendants "$leader")
kill -s TERM -- "-$leader"
sleep 1
kill -s KILL -- "-$leader" $descendants
"#;

/// A shell process that ends a simulator if falsum dies without running any destructor, as after `kill -9`.
///
/// The kernel then closes the shell's input. Dropping the watchdog disarms it.
pub(super) struct Watchdog(Child);

impl Watchdog {
    pub fn spawn() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHDOG_SCRIPT, "falsum-watchdog"]).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives a signal to falsum's group.
        command.process_group(0).spawn().map(Self)
    }

    /// Sets the process to end, which must lead its group.
    pub fn arm(&self, leader_pid: u32) -> io::Result<()> {
        let mut stdin = self.0.stdin.as_ref().expect("standard input is piped");
        stdin.write_all(format!("{leader_pid}\n").as_bytes())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct ProcessEntry {
    pid: i32,
    parent_pid: i32,
}

impl ProcessEntry {
    fn read(entry: &DirEntry) -> Option<Self> {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        // The program's name, in parentheses, is followed by the state and the parent's id.
        let (_, fields) = stat.rsplit_once(") ")?;
        Some(Self { pid, parent_pid: fields.split(' ').nth(1)?.parse().ok()? })
    }
}

/// The ids of all descendants of `root_pid`, including those outside its group. It is empty without `/proc`.
pub(super) fn list_descendants(root_pid: u32) -> Vec<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut processes: Vec<ProcessEntry> = entries.filter_map(|entry| ProcessEntry::read(&entry)).collect();
    let mut tree = vec![root_pid as i32];
    let mut visited_count = 0;
    while let Some(&parent_pid) = tree.get(visited_count) {
        let children = processes.extract_if(.., |process| process.parent_pid == parent_pid);
        tree.extend(children.map(|child| child.pid));
        visited_count += 1;
    }
    tree.split_off(1)
}

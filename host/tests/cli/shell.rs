//! Runs the command and reads what it says.

use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// The binary that cargo built, or on a machine with no Rust the one on the `PATH`.
pub fn binary() -> &'static str {
    let built = env!("CARGO_BIN_EXE_host");
    if Path::new(built).is_file() {
        built
    } else {
        "host"
    }
}

/// A folder in which commands run. They see no GPU unless `gpu` is set.
pub struct Shell {
    pub folder: tempfile::TempDir,
    gpu: bool,
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Shell {
    pub fn new() -> Self {
        let shell = Self {
            folder: tempfile::tempdir().unwrap(),
            gpu: false,
        };
        for (name, text) in [
            ("a.txt", "1\n2\n3\n"),
            ("b.txt", "10\n20\n30\n"),
            ("two.txt", "1\n2\n"),
            ("mixed.txt", "0.25\n-0.5\n0.5\n-0.25\n"),
            ("nan.txt", "1\nNaN\n2\n"),
            ("wide.txt", "1 2 3\n4 5 6\n"),
            ("six.txt", "1\n2\n3\n4\n5\n6\n"),
        ] {
            fs::write(shell.folder.path().join(name), text).unwrap();
        }
        shell
    }

    pub fn with_gpu() -> Self {
        Self {
            gpu: true,
            ..Self::new()
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(binary());
        command
            .args(line.split_whitespace())
            .current_dir(&self.folder);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if !self.gpu {
            command.env("CUDA_VISIBLE_DEVICES", "");
        }
        command
    }

    pub fn feed(&self, line: &str, input: &str) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Ran {
            status: output.status.code().unwrap(),
            out,
            err,
        }
    }

    /// Runs a script of `sh`, in which `$host` is the binary.
    #[cfg(target_os = "linux")]
    pub fn script(&self, script: &str) -> std::process::Output {
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("host", binary());
        command.current_dir(&self.folder).output().unwrap()
    }

    pub fn ok(&self, line: &str) -> Ran {
        let ran = self.feed(line, "");
        assert_eq!(ran.status, 0, "{line}: {}{}", ran.out, ran.err);
        ran
    }

    pub fn json(&self, line: &str) -> Value {
        let backend = if self.gpu { "gpu" } else { "emulator" };
        let out = self.ok(&format!("{line} --json --backend {backend}")).out;
        let object: Value = serde_json::from_str(&out).unwrap();
        assert_eq!(
            (&object["verified"], &object["backend"]),
            (&json!(true), &json!(backend)),
            "{line}"
        );
        object
    }

    /// The rows of numbers that `line` saves as text.
    pub fn saved(&self, line: &str) -> Vec<Vec<f64>> {
        self.json(&format!("{line} -o out.txt"));
        let row = |row: &str| row.split(' ').map(|x| x.parse().unwrap()).collect();
        self.read("out.txt").lines().map(row).collect()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

//! Removes a command's arguments and launcher from failure messages, which go into files that users share.

use std::cmp::Reverse;

use super::command::Command;

const PLACEHOLDER: &str = "[redacted]";

/// Shorter words, such as `-u` or `1`, occur in unrelated text too often to be replaced there.
const MIN_REDACTED_LENGTH: usize = 4;

impl Command {
    /// `message` with the program's name in place of the command line, and a placeholder in place of each
    /// argument and launcher word that the simulator has echoed.
    pub fn redact(&self, message: &str) -> String {
        let Some(program) = self.command_line.first() else { return message.into() };
        let mut redacted = message.to_string();
        for launcher in self.launchers.iter().chain([&Vec::new()]) {
            let command_line = [launcher.as_slice(), &self.command_line].concat().join(" ");
            redacted = redacted.replace(&command_line, program);
        }
        self.list_private_words().into_iter().fold(redacted, |text, word| replace_word(&text, word))
    }

    /// The arguments, the launchers' words and the value of each `KEY=VALUE` in them, longest first.
    fn list_private_words(&self) -> Vec<&str> {
        let words = self.command_line[1..].iter().chain(self.launchers.iter().flatten()).map(String::as_str);
        let assignments = words.clone().flat_map(|word| word.split_whitespace().chain([word]));
        let values = assignments.filter_map(|assignment| assignment.split_once('='));
        let values = values.map(|(_, value)| value.trim_matches(['"', '\'', ';']));
        let mut private_words: Vec<&str> = words.chain(values).filter(|word| self.is_private(word)).collect();
        private_words.sort_by_key(|word| Reverse(word.len()));
        private_words
    }

    /// A traceback keeps the names of the script and of the outputs, without which it is of no use.
    fn is_private(&self, word: &str) -> bool {
        word.len() >= MIN_REDACTED_LENGTH
            && word != self.command_line[0]
            && !self.outputs.iter().any(|output| output == word)
            && !self.working_directory.join(word).is_file()
    }
}

/// `text` with a placeholder for each occurrence of `word` that is not part of a longer word.
fn replace_word(text: &str, word: &str) -> String {
    let mut replaced = String::new();
    let mut copied_length = 0;
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        let is_embedded = text[..start].ends_with(char::is_alphanumeric)
            && word.starts_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric) && word.ends_with(char::is_alphanumeric);
        if !is_embedded {
            replaced += &text[copied_length..start];
            replaced += PLACEHOLDER;
            copied_length = end;
        }
    }
    replaced + &text[copied_length..]
}

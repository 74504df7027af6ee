//! Starting the test program again.

use std::process::Command;

/// A program that runs under an emulator can start another only through it.
pub fn this_program() -> Command {
    let emulator = std::env::var("WARPFOLD_TEST_EMULATOR").unwrap_or_default();
    let mut words =
        emulator.split_whitespace().map(Into::into).chain([std::env::current_exe().unwrap()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

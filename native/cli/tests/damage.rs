//! No file makes the command crash, hang or outgrow its address space.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::common::damage::damaged;
use crate::common::{corpus, crafted};
use crate::folder::Folder;

const CONVERT: &str = "convert in.vortex out.arrow --allow-unknown";

/// Runs a command on a file, and returns its error if it ends with one.
#[track_caller]
fn run(line: &str, bytes: &[u8], mebibytes: usize, case: &str) -> Option<String> {
    let folder = Folder::new();
    folder.write("in.vortex", bytes);
    let output = folder.run_capped(line, mebibytes);
    let error = String::from_utf8_lossy(&output.stderr).into_owned();
    let is_refusal = output.status.code() == Some(1) && error.contains("error: ");
    assert!(
        output.status.success() || is_refusal,
        "{case}: gyre {line}: {}: {error}",
        output.status
    );
    assert!(!(is_refusal && folder.path("out.arrow").exists()), "{case}: a partial file is left");
    is_refusal.then_some(error)
}

/// Set `GYRE_ROUNDS` for a longer run.
#[test]
fn a_damaged_file_gives_rows_or_an_error() {
    let rounds = std::env::var("GYRE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let commands =
        [CONVERT, "verify in.vortex --allow-unknown", "inspect in.vortex", "head in.vortex"];
    let (mut rng, mut commands) = (SmallRng::seed_from_u64(0), commands.into_iter().cycle());
    let (mut read, mut refused) = (0, 0);
    for entry in [corpus::fixtures(), corpus::golden()].concat() {
        let original = std::fs::read(&entry.file).unwrap();
        for line in commands.by_ref().take(rounds) {
            match run(line, &damaged(&mut rng, &original), 4096, &entry.name) {
                None => read += 1,
                Some(_) => refused += 1,
            }
        }
    }
    assert!(read > 0 && refused > 0, "{read} were read and {refused} refused");
}

#[test]
fn a_row_that_the_system_has_no_memory_for_is_an_error() {
    for (name, bytes) in crafted::enormous_rows() {
        let error = run(CONVERT, &bytes, 256, name).expect("an error");
        assert!(
            error.contains("refused to allocate") || error.contains("limit"),
            "{name}: {error}"
        );
    }
}

#[test]
fn a_long_list_takes_no_more_memory_and_time_than_its_values() {
    for (name, bytes) in crafted::wasteful_rows() {
        assert_eq!(run("verify in.vortex", &bytes, 256, name), None);
    }
}

#[test]
fn verify_notices_that_the_key_of_the_checksums_is_damaged() {
    let folder = Folder::with_fixture("penguins");
    folder.ok("convert in.arrow out.vortex");
    folder.patch("out.vortex", b"gyre.checksums", b"gyre.checksunt");
    folder.fails("verify out.vortex", "the entry that locates the checksums is damaged");
}

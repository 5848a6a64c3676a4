//! Each shell, set up as `valite completions --help` says, completes `valite bar freeze --lo`.

use super::shell;
use crate::support::Ran;

/// Types the line and a tab into an interactive zsh, and has it print what the line became.
const ZSH: &str = r"
zmodload zsh/zpty
zpty typed zsh -fi
zpty -w typed 'autoload compinit; compinit -uD; source <(valite completions zsh); echo ready$?'
zpty -r typed seen '*ready[0-9]*'
zpty -w typed $'valite bar freeze --lo\t\C-aprint -r -- BECAME${+nothing} \C-e END${+nothing}'
zpty -r typed seen '*END0*'
print -r -- ${seen##*BECAME0}
";
const BASH: &str = r#"
source <(valite completions bash)
COMP_WORDS=(valite bar freeze --lo) COMP_CWORD=3
_valite valite --lo freeze
echo "${COMPREPLY[@]}"
"#;
const FISH: &str = "valite completions fish | source; complete -C 'valite bar freeze --lo'";

#[test]
#[ignore = "needs bash, zsh and fish"]
fn bash_zsh_and_fish_complete_a_subcommands_flag() {
    let home = tempfile::tempdir().unwrap();
    for (name, script) in [("bash", BASH), ("zsh", ZSH), ("fish", FISH)] {
        let ran = shell(name).args(["-c", script]).env("HOME", home.path()).output();
        let ran = Ran::from(ran.unwrap()).exits(0);
        assert!(ran.stdout.contains("--lower-is-better"), "{name}: {ran:?}");
    }
}

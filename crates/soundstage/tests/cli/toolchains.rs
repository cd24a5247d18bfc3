//! The user's toolchains work inside, without the secrets that lie beside them.

use crate::stage::Stage;

as_each_user![
    toolchains_come_without_their_credentials,
    a_virtualenv_brings_its_python,
    nothing_in_the_workspace_can_bring_in_a_secret
];

fn toolchains_come_without_their_credentials(stage: &Stage) {
    stage.write("../.cargo/bin/cargo", "#!/bin/sh\ncat ~/.rustup/settings.toml");
    stage.write("../.rustup/settings.toml", "rust\n");
    stage.write("../.pyenv/shims/snake", "#!/bin/sh\nexec ~/.pyenv/versions/3/bin/snake");
    stage.write("../.pyenv/versions/3/bin/snake", "#!/bin/sh\necho pyenv");
    stage.write("../.nvm/versions/node/v1/bin/knot", "#!/bin/sh\ncat ~/.nvm/versions/node/v1/include/node/name");
    stage.write("../.nvm/versions/node/v1/include/node/name", "nvm\n");
    stage.write("../.local/share/pipx/venvs/tool/bin/tool", "#!/bin/sh\ncat ~/.local/share/pipx/venvs/tool/lib/name");
    stage.write("../.local/share/pipx/venvs/tool/lib/name", "pipx\n");
    stage.write("../.local/share/pipx/venvs/tool/pyvenv.cfg", "");
    stage.write("../other-project/bin/script", "#!/bin/sh\necho script");
    for secret in [
        ".cargo/credentials.toml",
        ".pyenv/versions/3/pip.conf",
        ".nvm/versions/node/v1/etc/npmrc",
        ".local/bin/.env",
        ".local/share/keyrings/login",
        "other-project/lib/keys",
        "notes.txt",
        ".local/opt/app/token",
    ] {
        stage.write(format!("../{secret}"), "canary-file");
    }
    let ran =
        stage.sh("ln -s ~/.local/share/pipx/venvs/tool/bin/tool ~/other-project/bin/script ~/notes.txt ~/.local/bin
        ln -s .nvm/versions/node/v1 ~/current-node
        PATH=~/.cargo/bin:~/.pyenv/shims:~/current-node/bin:~/.local/bin:~:$PATH
        soundstage exec -- sh -c 'cargo; snake; knot; tool; script; grep -Rls canary-file ~; touch ~/.cargo/bin/new'");
    assert_eq!(ran.stdout, "rust\npyenv\nnvm\npipx\nscript\n", "{}", ran.stderr);
    ran.exits(1, &["Read-only file system"]);
}

fn a_virtualenv_brings_its_python(stage: &Stage) {
    stage.write("../pythons/3.99/bin/python3", "#!/bin/sh\ncat ~/pythons/3.99/lib/python3.99/os.py");
    stage.write("../pythons/3.99/lib/python3.99/os.py", "the library");
    stage.write(".venv/pyvenv.cfg", &format!("home = {}/pythons/3.99/bin\n", stage.home.display()));
    let ran = stage
        .sh("mkdir .venv/bin; ln -s ~/pythons/3.99/bin/python3 .venv/bin/python; soundstage exec -- .venv/bin/python");
    assert_eq!(ran.success(), "the library");
}

fn nothing_in_the_workspace_can_bring_in_a_secret(stage: &Stage) {
    stage.write("../private/bin/python3", "#!/bin/sh\n# canary-file");
    stage.write("../private/key", "canary-file");
    stage.write(".venv/pyvenv.cfg", &format!("home = {}/private/bin\n", stage.home.display()));
    let ran = stage.sh("mkdir .venv/bin; ln -s ~/private/bin/python3 .venv/bin/python; ln -s ~/private tools
        mkdir ~/bin; ln -s ~/private/bin/python3 tool; ln -s $PWD/tool ~/bin; ln -s $PWD/tools ~/lib
        export RUSTUP_HOME=$PWD/tools PATH=$PWD/.venv/bin:$PWD/tools:~/bin:$PATH
        soundstage exec -- sh -c 'grep -Rls canary-file ~; ls ~'");
    assert_eq!(ran.success(), "bin\nproject");
}

//! A user's credentials: a token, a certificate, or what a plug-in prints. They are read again for each connection,
//! since a pod's token and a cloud's are replaced within the hour.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::kubeconfig::{Entry, invalid};
use crate::{Error, quote};

const MARGIN: SignedDuration = SignedDuration::from_secs(30);

/// What each plug-in last printed. One may take a second.
static PRINTED: LazyLock<Mutex<HashMap<String, Value>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
pub(crate) struct Login {
    pub(crate) headers: Vec<(&'static str, String)>,
    /// A certificate and its key, in PEM.
    pub(crate) identity: Option<(Vec<u8>, Vec<u8>)>,
}

impl Login {
    /// It blocks.
    pub(crate) fn of(cluster: &Entry, user: &Entry) -> Result<Self, Error> {
        if let Some(key) = ["auth-provider", "username"].into_iter().find(|key| !user.fields[key].is_null()) {
            let remedy = "use a token, a certificate or an `exec` plug-in";
            return Err(Error::Setting { problem: format!("a kubeconfig's `{key}` is not supported"), remedy });
        }
        let from_file = user.content("tokenFile")?.map(|token| String::from_utf8_lossy(&token).into_owned());
        let mut token = from_file.or(user.text("token").map(Into::into));
        let mut identity = user.content("client-certificate")?.zip(user.content("client-key")?);
        if token.is_none() && identity.is_none() && user.fields["exec"].is_object() {
            let status = from_plug_in(cluster, user)?;
            let text = |key: &str| status[key].as_str().map(String::from);
            token = text("token");
            identity = text("clientCertificateData").map(Into::into).zip(text("clientKeyData").map(Into::into));
        }
        let groups = user.fields["as-groups"].as_array().into_iter().flatten().map(Value::as_str);
        let others = [("impersonate-user", user.text("as")), ("impersonate-uid", user.text("as-uid"))];
        let others = others.into_iter().chain(groups.map(|group| ("impersonate-group", group)));
        let mut headers = Vec::from_iter(others.filter_map(|(name, value)| Some((name, value?.to_owned()))));
        headers.extend(token.map(|token| ("authorization", format!("Bearer {}", token.trim()))));
        Ok(Self { headers, identity })
    }

    /// After the cluster has refused it. True if the next may be another.
    pub(crate) fn forget(user: &Entry) -> bool {
        // Another request may have been refused at the same time, and have removed it.
        printed().remove(&user.fields["exec"].to_string());
        user.fields["exec"].is_object()
    }
}

fn printed() -> MutexGuard<'static, HashMap<String, Value>> {
    PRINTED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn from_plug_in(cluster: &Entry, user: &Entry) -> Result<Value, Error> {
    let (plug_in, mut printed) = (&user.fields["exec"], printed());
    let is_fresh = |status: &&Value| {
        let end = status["expirationTimestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        end.is_none_or(|end| end.duration_since(Timestamp::now()) > MARGIN)
    };
    if let Some(status) = printed.get(&plug_in.to_string()).filter(is_fresh) {
        return Ok(status.clone());
    }
    let program = plug_in["command"].as_str().ok_or_else(|| invalid("the kubeconfig's `exec` has no `command`"))?;
    let list = |key: &str| plug_in[key].as_array().into_iter().flatten();
    let mut asked =
        json!({ "apiVersion": plug_in["apiVersion"], "kind": "ExecCredential", "spec": { "interactive": false } });
    if plug_in["provideClusterInfo"] == true {
        let authority = cluster.content("certificate-authority")?.map(|pem| BASE64_STANDARD.encode(pem));
        asked["spec"]["cluster"] =
            json!({ "server": cluster.fields["server"], "certificate-authority-data": authority });
    }
    let output = Command::new(if program.contains('/') { user.folder.join(program) } else { program.into() })
        .args(list("args").filter_map(Value::as_str))
        .envs(list("env").filter_map(|variable| variable["name"].as_str().zip(variable["value"].as_str())))
        .env("KUBERNETES_EXEC_INFO", asked.to_string())
        .stdin(Stdio::null())
        .output();
    let failed = |reason: &str| Error::Setting {
        problem: quote(&format!("the kubeconfig's plug-in `{program}` gave no credentials: {reason}")),
        remedy: "check that `kubectl get pods` works without asking anything",
    };
    let output = output.map_err(|error| failed(&error.to_string()))?;
    if !output.status.success() {
        return Err(failed(&format!("{} ({})", String::from_utf8_lossy(&output.stderr), output.status)));
    }
    let status = serde_json::from_slice::<Value>(&output.stdout).ok().map(|answer| answer["status"].clone());
    let status = status.filter(Value::is_object).ok_or_else(|| failed("it printed no ExecCredential"))?;
    printed.insert(plug_in.to_string(), status.clone());
    Ok(status)
}

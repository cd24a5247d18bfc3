//! The state as a seed. Every message goes in the list at the top, under its own `ts`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use soundstage_kit::{Export, Id, with};

use crate::model::{
    App, BOT_SCOPES, Bookmark, Channel, File, Grant, Group, Json, Link, Message, Profile, SLACKBOT, Scheduled, Slack,
    Streaming, User,
};
use crate::view::unless_empty;
use crate::{HOOKS_HOST, SIGNING_SECRET};

pub(crate) fn export(slack: &Slack) -> Export {
    let (writer, team) = (Writer(slack), slack.team());
    let mut apps = slack.apps.iter().map(|app| writer.app(app));
    let people = slack.users.iter().filter(|user| !user.is_bot() && user.id != SLACKBOT);
    let (dms, channels): (Vec<_>, Vec<_>) = slack.channels.iter().partition(|channel| channel.kind.is_direct());
    let (canvases, files): (Vec<_>, Vec<_>) =
        slack.files.iter().filter(|it| it.is_complete).partition(|it| it.canvas.is_some());
    // A parent comes before its replies, even a tombstone, which is newer than they are.
    let mut messages = Vec::from_iter(slack.messages.iter());
    messages
        .sort_by_key(|it| (it.thread.unwrap_or(it.ts), it.thread.is_some(), it.ts, &slack.channels[it.channel].key));
    let schedule = |it: &Scheduled| with(writer.draft(&it.draft), json!({"id": it.key, "at": it.post_at}));
    let seed = json!({
        "team": {"name": team.name, "domain": team.domain, "profile_fields": team.profile_fields, "emoji": team.emoji},
        "default_user": writer.name(team.default_user),
        "app": apps.next(),
        "apps": list(apps),
        "users": list(people.map(|user| writer.user(user))),
        "usergroups": list(slack.groups.iter().map(|group| writer.group(group))),
        "channels": list(channels.into_iter().map(|channel| writer.channel(channel))),
        "dms": list(dms.iter().map(|it| json!({"id": it.key, "members": writer.members(it), "created": it.created}))),
        "files": list(files.into_iter().map(|file| writer.file(file))),
        "canvases": list(canvases.into_iter().map(|file| writer.canvas(file))),
        "messages": list(messages.into_iter().map(|message| writer.message(message))),
        "scheduled_messages": list(slack.scheduled.iter().map(schedule)),
        "reminders": list(slack.reminders.iter().map(|it| json!({
            "id": it.key,
            "text": it.text,
            "time": it.time,
            "user": writer.name(it.user),
            "creator": writer.name(it.creator),
            "completed": it.completed,
        }))),
        "incoming_webhooks": list(slack.hooks.iter().map(|hook| json!({
            "channel": writer.place(hook.channel),
            "app": writer.name(slack.apps[hook.app].user),
            "url": format!("https://{HOOKS_HOST}{}", hook.path),
        }))),
    });
    let seats = || slack.channels.iter().flat_map(|channel| channel.members.values());
    let has_note = |it: &&&Channel| !it.topic.value.is_empty() || !it.purpose.value.is_empty();
    let is_altered = |bot: &&User| {
        bot.is_away || bot.profile != Profile { real_name: bot.profile.real_name.clone(), ..Profile::default() }
    };
    let is_in_direct = |it: &&Bookmark| slack.channels[it.channel].kind.is_direct();
    let attached = slack.messages.iter().flat_map(|message| &message.files);
    Export::new(seed, &["blocks", "attachments", "metadata"])
        .without(slack.ephemerals.len(), "ephemeral messages")
        .without(slack.messages.iter().filter(|it| it.streaming == Some(Streaming::InProgress)).count(), "open streams")
        .without(slack.files.iter().filter(|file| !file.is_complete).count(), "unfinished uploads")
        .without(slack.homes.len(), "Home tabs")
        .without(slack.assistant_threads.len(), "assistants' statuses, titles and prompts")
        .without(
            seats().filter(|seat| seat.last_read.0 > 0 || seat.is_closed).count(),
            "read marks and closed conversations",
        )
        .without(dms.iter().filter(has_note).count(), "topics of direct conversations")
        .without(slack.bookmarks.iter().filter(is_in_direct).count(), "bookmarks of direct conversations")
        .without(attached.filter(|key| slack.files.find(key).is_none()).count(), "traces of deleted files in messages")
        .without(
            slack.users.iter().filter(|user| user.is_bot()).filter(is_altered).count(),
            "bots' presence and profiles",
        )
        .without(slack.revocations.len(), "revocations of tokens")
}

fn list(items: impl Iterator<Item = Value>) -> Option<Vec<Value>> {
    unless_empty(items.collect())
}

fn text(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn flag(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

fn map<K: Ord, V>(pairs: impl Iterator<Item = (K, V)>) -> Option<BTreeMap<K, V>> {
    Some(BTreeMap::from_iter(pairs)).filter(|map| !map.is_empty())
}

struct Writer<'a>(&'a Slack);

impl Writer<'_> {
    fn name(&self, user: Id) -> &str {
        &self.0.users[user].name
    }

    fn names(&self, users: impl IntoIterator<Item = Id>) -> Vec<&str> {
        users.into_iter().map(|user| self.name(user)).collect()
    }

    /// From its creator, whom a direct conversation has no other way to name.
    fn members(&self, channel: &Channel) -> Vec<&str> {
        let mut members = Vec::from_iter(channel.members.keys().copied());
        members.sort_by_key(|member| *member != channel.creator);
        self.names(members)
    }

    fn place(&self, channel: Id) -> &str {
        let channel = &self.0.channels[channel];
        if channel.kind.is_direct() { &channel.key } else { &channel.name }
    }

    fn tokens(&self, grants: &[Grant]) -> Option<Vec<&String>> {
        unless_empty(self.0.tokens.iter().filter(|(_, grant)| grants.contains(grant)).map(|(token, _)| token).collect())
    }

    fn app(&self, app: &App) -> Value {
        let bot = &self.0.users[app.user];
        json!({
            "name": bot.name,
            "real_name": bot.profile.real_name,
            "id": app.key,
            "bot_id": app.bot_key,
            "user_id": bot.key,
            "request_url": app.request_url,
            "signing_secret": Some(&app.signing_secret).filter(|secret| *secret != SIGNING_SECRET),
            "events": app.events,
            "scopes": Some(&app.scopes).filter(|scopes| *scopes != BOT_SCOPES),
            "tokens": self.tokens(&[Grant::App(app.id), Grant::User(app.user)]),
        })
    }

    fn user(&self, user: &User) -> Value {
        let profile = &user.profile;
        json!({
            "name": user.name,
            "id": user.key,
            "real_name": profile.real_name,
            "display_name": profile.display_name,
            "email": profile.email,
            "title": text(&profile.title),
            "phone": text(&profile.phone),
            "pronouns": text(&profile.pronouns),
            "role": user.role,
            "deleted": flag(user.deleted),
            "tz": user.tz,
            "tz_offset": user.tz_offset,
            "status_text": text(&profile.status_text),
            "status_emoji": text(&profile.status_emoji),
            "status_until": profile.status_expiration,
            "away": flag(user.is_away),
            "snoozed_until": user.snoozed_until,
            "fields": map(profile.fields.iter()),
            "tokens": self.tokens(&[Grant::User(user.id)]),
        })
    }

    fn group(&self, group: &Group) -> Value {
        json!({
            "name": group.fields.name,
            "id": group.key,
            "handle": text(&group.fields.handle),
            "description": text(&group.fields.description),
            "users": self.names(group.users.iter().copied()),
            "channels": Vec::from_iter(group.fields.channels.iter().map(|id| self.place(*id))),
            "creator": self.name(group.created.0),
            "created": group.created.1,
            "disabled": group.disabled.map(|(_, at)| at),
        })
    }

    fn channel(&self, channel: &Channel) -> Value {
        let bookmarks = self.0.bookmarks_in(channel.id).map(|it| {
            let (Link { title, url, emoji }, user) = (&it.link, self.name(it.user));
            json!({"id": it.key, "title": title, "link": url, "emoji": emoji, "user": user, "created": it.created})
        });
        json!({
            "name": channel.name,
            "id": channel.key,
            "private": flag(!channel.is_public()),
            "archived": flag(channel.is_archived),
            "general": flag(channel.is_general),
            "read_only": flag(channel.is_read_only),
            "topic": text(&channel.topic.value),
            "purpose": text(&channel.purpose.value),
            "creator": self.name(channel.creator),
            "created": channel.created,
            "members": self.members(channel),
            "bookmarks": list(bookmarks),
        })
    }

    fn draft(&self, message: &Message) -> Value {
        let (content, files) = (&message.content, message.files.iter().filter(|key| self.0.files.find(key).is_some()));
        let thread = message.thread.filter(|ts| self.0.message_at(message.channel, *ts).is_some());
        let own = json!({
            "channel": self.place(message.channel),
            "user": self.name(message.user),
            "text": content.text,
            "thread_ts": thread.map(|ts| ts.to_string()),
            "subtype": message.subtype,
            "details": map(message.details.iter()),
            "blocks": content.blocks.as_ref().map(Json::value),
            "attachments": content.attachments.as_ref().map(Json::value),
            "metadata": content.metadata.as_ref().map(Json::value),
            "files": unless_empty(files.collect()),
        });
        with(own, json!(content.look))
    }

    fn message(&self, message: &Message) -> Value {
        let own = json!({
            "ts": message.ts.to_string(),
            "edited": message.edited.map(|ts| ts.time()),
            "reactions": map(self.0.tally(message).into_iter().map(|(name, users)| (name, self.names(users)))),
            "pinned_by": message.pin.map(|pin| self.name(self.0.pins[pin].user)),
        });
        with(self.draft(message), own)
    }

    fn file(&self, file: &File) -> Value {
        let bytes = self.0.bytes(file);
        let content = str::from_utf8(&bytes).ok();
        json!({
            "name": file.name,
            "id": file.key,
            "title": file.title,
            "user": self.name(file.user),
            "created": file.created,
            "content": content,
            "base64": content.is_none().then(|| STANDARD.encode(&bytes)),
            "alt_txt": file.alt_txt,
            "snippet_type": file.syntax,
            "public": flag(file.has_public_url),
        })
    }

    fn canvas(&self, file: &File) -> Value {
        let Some(canvas) = &file.canvas else { return Value::Null };
        json!({
            "title": file.title,
            "id": file.key,
            "markdown": canvas.markdown(),
            "user": self.name(file.user),
            "created": file.created,
            "channel": canvas.home.map(|channel| self.place(channel)),
            "channels": map(canvas.channels.iter().map(|(id, access)| (self.place(*id), access))),
            "users": map(canvas.users.iter().map(|(id, access)| (self.name(*id), access))),
        })
    }
}

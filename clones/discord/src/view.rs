//! Records as Discord shows them.

use jiff::Timestamp;
use serde_json::{Value, json};
use soundstage_kit::Moment;
pub(crate) use soundstage_kit::with_present as with;

use crate::model::{Ban, Channel, Command, Discord, Guild, Kind, Member, Message, Role, User, Webhook, flake};

pub(crate) fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%S.000000+00:00").to_string()
}

fn moment(moment: Option<Moment>) -> Option<String> {
    moment.map(|moment| time(moment.at()))
}

pub(crate) fn guild_id(channel: &Channel) -> Option<&str> {
    Some(channel.guild.as_str()).filter(|id| !id.is_empty())
}

fn profile(User { id, username, name, bot, .. }: &User) -> Value {
    let user = json!({"id": id, "username": username, "global_name": name, "discriminator": "0", "avatar": null});
    with(user, json!({"bot": bot.then_some(true)}))
}

pub(crate) fn user(discord: &Discord, id: &str) -> Value {
    discord.users.find(id).map(profile).into()
}

pub(crate) fn role(role: &Role) -> Value {
    json!({
        "id": role.id, "name": role.name, "permissions": role.permissions, "position": role.position, "flags": 0,
        "color": role.color, "colors": {"primary_color": role.color, "secondary_color": null, "tertiary_color": null},
        "hoist": role.hoist, "mentionable": role.mentionable, "managed": false, "icon": null, "unicode_emoji": null,
    })
}

pub(crate) fn roles(discord: &Discord, guild: &str) -> Value {
    discord.roles.iter().filter(|it| it.guild == guild).map(role).collect()
}

pub(crate) fn guild(discord: &Discord, guild: &Guild) -> Value {
    let mut shown = json!({
        "id": guild.id, "name": guild.name, "description": guild.description, "owner_id": guild.owner,
        "roles": roles(discord, &guild.id), "emojis": [], "stickers": [], "features": [], "afk_timeout": 300,
        "preferred_locale": "en-US", "premium_progress_bar_enabled": false,
    });
    let zero = "verification_level default_message_notifications explicit_content_filter mfa_level \
        system_channel_flags premium_tier nsfw_level";
    let unset = "icon splash discovery_splash banner afk_channel_id application_id system_channel_id rules_channel_id \
        vanity_url_code public_updates_channel_id safety_alerts_channel_id hub_type incidents_data";
    zero.split(' ').for_each(|key| shown[key] = 0.into());
    unset.split(' ').for_each(|key| shown[key] = Value::Null);
    shown
}

pub(crate) fn member(discord: &Discord, member: &Member) -> Value {
    json!({
        "user": user(discord, &member.user), "nick": member.nick, "roles": member.roles, "flags": 0, "deaf": false,
        "mute": false, "joined_at": time(member.joined.at()), "communication_disabled_until": moment(member.timeout_until),
    })
}

pub(crate) fn ban(discord: &Discord, ban: &Ban) -> Value {
    json!({"user": user(discord, &ban.user), "reason": ban.reason})
}

/// `viewer` is left out of a direct channel's recipients.
pub(crate) fn channel(discord: &Discord, channel: &Channel, viewer: &str) -> Value {
    let history = discord.history(&channel.id);
    let base =
        json!({"id": channel.id, "type": channel.kind as u8, "last_message_id": history.first().map(|it| &it.id)});
    if channel.kind == Kind::Direct {
        let others = channel.members.iter().filter(|id| *id != viewer).map(|id| user(discord, id));
        return with(base, json!({"recipients": Value::from_iter(others)}));
    }
    let overwrites = channel.overwrites.iter().map(|it| {
        json!({"id": it.of, "type": u8::from(discord.users.find(&it.of).is_some()), "allow": it.allow, "deny": it.deny})
    });
    let overwrites = Value::from_iter(overwrites);
    let mut shown = match channel.kind {
        Kind::Thread | Kind::PrivateThread => json!({
            "owner_id": channel.owner, "member_count": channel.members.len(), "message_count": history.len(),
            "thread_metadata": {
                "archived": channel.archived.is_some(), "locked": channel.locked,
                "auto_archive_duration": channel.auto_archive_minutes.unwrap_or(4320),
                "archive_timestamp": time(channel.archived.map_or(flake::time(&channel.id), Moment::at)),
            },
        }),
        _ => json!({"position": channel.position, "nsfw": channel.nsfw, "permission_overwrites": overwrites}),
    };
    (shown["guild_id"], shown["name"]) = (json!(channel.guild), json!(channel.name));
    shown["parent_id"] = json!(channel.parent);
    match channel.kind {
        Kind::Category => return with(shown, base),
        Kind::Text => shown["topic"] = json!(channel.topic),
        Kind::Voice => (shown["bitrate"], shown["user_limit"]) = (64_000.into(), 0.into()),
        _ => {}
    }
    shown["rate_limit_per_user"] = channel.slow_mode.into();
    with(shown, base)
}

pub(crate) fn thread_member(thread: &Channel, user: &str) -> Value {
    json!({"id": thread.id, "user_id": user, "join_timestamp": time(flake::time(&thread.id)), "flags": 0})
}

pub(crate) fn emoji(name: &str) -> Value {
    json!({"id": null, "name": name})
}

fn bare_message(discord: &Discord, message: &Message, viewer: &str) -> Value {
    let author = message.webhook.as_ref().map_or_else(
        || user(discord, &message.author),
        |it| profile(&User { id: it.id.clone(), username: it.name.clone(), bot: true, ..User::default() }),
    );
    let files = message.files.iter().filter_map(|id| discord.files.find(id)).map(|file| {
        let url = format!("https://{}/attachments/{}/{}/{}", crate::CDN, message.channel, file.id, file.name);
        json!({
            "id": file.id, "filename": file.name, "size": file.bytes.len(), "content_type": file.media_type,
            "url": url, "proxy_url": url,
        })
    });
    let reactions = message.reactions.iter().map(|it| {
        json!({
            "emoji": emoji(&it.emoji), "count": it.users.len(), "count_details": {"normal": it.users.len(), "burst": 0},
            "me": it.users.iter().any(|id| id == viewer), "me_burst": false, "burst_colors": [],
        })
    });
    let mentions = message.mentions.clone().unwrap_or_default();
    let reference =
        message.reply_to.as_ref().map(|id| json!({"type": 0, "message_id": id, "channel_id": message.channel}));
    let shown = json!({
        "id": message.id, "channel_id": message.channel, "type": if reference.is_some() { 19 } else { 0 },
        "author": author, "content": message.content, "embeds": message.embeds, "components": message.components,
        "attachments": Value::from_iter(files), "reactions": Value::from_iter(reactions), "flags": message.flags,
        "mentions": Value::from_iter(mentions.users.iter().filter_map(|id| discord.users.find(id)).map(profile)),
        "mention_roles": mentions.roles, "mention_everyone": mentions.everyone, "pinned": message.pinned.is_some(),
        "timestamp": time(flake::time(&message.id)), "edited_timestamp": moment(message.edited), "tts": false,
    });
    with(shown, json!({"message_reference": reference, "webhook_id": message.webhook.as_ref().map(|it| &it.id)}))
}

pub(crate) fn message(discord: &Discord, message: &Message, viewer: &str) -> Value {
    let thread = discord.channels.find(&message.id).map(|thread| channel(discord, thread, viewer));
    let mut shown = with(bare_message(discord, message, viewer), json!({"thread": thread}));
    if let Some(id) = &message.reply_to {
        shown["referenced_message"] = discord.messages.find(id).map(|it| bare_message(discord, it, viewer)).into();
    }
    shown
}

pub(crate) fn webhook(discord: &Discord, webhook: &Webhook) -> Value {
    json!({
        "id": webhook.id, "type": 1, "name": webhook.name, "channel_id": webhook.channel, "token": webhook.token,
        "guild_id": discord.channels.find(&webhook.channel).map(|it| &it.guild), "avatar": null, "application_id": null,
        "url": format!("https://discord.com/api/webhooks/{}/{}", webhook.id, webhook.token),
    })
}

pub(crate) fn command(command: &Command) -> Value {
    let defaults = json!({"description": "", "default_member_permissions": null});
    let own =
        json!({"id": command.id, "application_id": command.bot, "guild_id": command.guild, "version": command.id});
    with(with(defaults, command.definition.clone().into()), own)
}

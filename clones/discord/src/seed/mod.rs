//! Seeds, which `docs/discord-seeds.md` describes.

mod loader;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use soundstage_kit::{Export, SeedError, load_each};

use self::loader::Loader;
use crate::error::Result;
use crate::model::{Ban, Channel, Command, Discord, Guild, Member, Message, Role, User, Webhook};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a seed")]
pub(crate) struct Seed {
    users: Vec<User>,
    guilds: Vec<Guild>,
    roles: Vec<Role>,
    members: Vec<Member>,
    bans: Vec<Ban>,
    channels: Vec<Channel>,
    messages: Vec<Message>,
    webhooks: Vec<Webhook>,
    commands: Vec<Command>,
}

fn load<T>(
    loader: &mut Loader,
    list: &str,
    records: Vec<T>,
    add: fn(&mut Loader, T) -> Result,
) -> std::result::Result<(), SeedError> {
    load_each(list, records, |record| add(loader, record).map_err(|error| error.message()))
}

pub(crate) fn build(mut seed: Seed, now: Timestamp) -> std::result::Result<Discord, SeedError> {
    for (username, bot, token) in [("helper", true, crate::BOT_TOKEN), ("robin", false, crate::USER_TOKEN)] {
        if seed.users.iter().all(|user| user.token.as_deref() != Some(token)) {
            seed.users.push(User { username: username.into(), bot, token: Some(token.into()), ..User::default() });
        }
    }
    let mut loader = Loader { discord: Discord::default(), now };
    load(&mut loader, "users", seed.users, Loader::user)?;
    load(&mut loader, "guilds", seed.guilds, Loader::guild)?;
    load(&mut loader, "roles", seed.roles, Loader::role)?;
    load(&mut loader, "members", seed.members, Loader::member)?;
    loader.seat_owners();
    load(&mut loader, "bans", seed.bans, Loader::ban)?;
    // A category may have been made after its channels.
    let (categories, others): (Vec<_>, _) = seed.channels.into_iter().enumerate().partition(|(_, it)| is_category(it));
    for (index, channel) in categories.into_iter().chain(others) {
        loader.channel(channel).map_err(|error| SeedError::at(format!("channels[{index}]"), error.message()))?;
    }
    load(&mut loader, "messages", seed.messages, Loader::message)?;
    load(&mut loader, "webhooks", seed.webhooks, Loader::webhook)?;
    load(&mut loader, "commands", seed.commands, Loader::command)?;
    Ok(loader.discord)
}

fn is_category(channel: &Channel) -> bool {
    channel.kind == crate::model::Kind::Category
}

pub(crate) fn export(discord: &Discord) -> Export {
    let mut seed = Seed {
        users: discord.all(|_| true),
        guilds: discord.all(|_| true),
        roles: discord.all(|_| true),
        members: discord.all(|_| true),
        bans: discord.bans.iter().cloned().collect(),
        channels: discord.all(|_| true),
        messages: discord.all(|_| true),
        webhooks: discord.all(|_| true),
        commands: discord.all(|_| true),
    };
    seed.channels.sort_by_key(|channel| !is_category(channel));
    seed.messages.iter_mut().for_each(|message| message.files.clear());
    let count = seed.messages.len();
    seed.messages.retain_mut(|message| message.validate().is_ok());
    Export::new(json!(seed), &["embeds", "components", "definition"])
        .without(discord.files.len(), "attachments")
        .without(count - seed.messages.len(), "messages with nothing but attachments")
        .without(discord.interactions.len(), "interactions")
}

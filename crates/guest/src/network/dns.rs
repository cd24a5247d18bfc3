//! Answers every lookup with a made-up address that stands for the name. No query leaves the sandbox: the gateway
//! resolves a name when, and only if, it lets a connection through.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

/// Clients with SSRF guards refuse addresses that look private. 11/8 looks public, and serves nobody.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(11, 0, 0, 1).to_bits();
const MAX_NAMES: usize = 60_000;
const TTL_SECONDS: u32 = 3600;

#[derive(Default)]
pub(super) struct Names {
    in_order: Vec<Rc<str>>,
    addresses: HashMap<Rc<str>, Ipv4Addr>,
}

impl Names {
    pub(super) fn name(&self, address: Ipv4Addr) -> Option<&str> {
        let index = address.to_bits().checked_sub(FIRST_ADDRESS)?;
        self.in_order.get(index as usize).map(|name| &**name)
    }

    /// Only `A` records exist, so that clients settle on IPv4 at once.
    pub(super) fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).ok().filter(|packet| !packet.has_flags(PacketFlag::RESPONSE))?;
        let question = query.questions.first()?;
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
        reply.questions.push(question.clone());
        if question.qtype == QTYPE::TYPE(TYPE::A) {
            match self.address(&question.qname.to_string().to_ascii_lowercase()) {
                Ok(address) => {
                    let record = RData::A(address.into());
                    reply.answers.push(ResourceRecord::new(question.qname.clone(), CLASS::IN, TTL_SECONDS, record));
                }
                Err(code) => *reply.rcode_mut() = code,
            }
        }
        reply.build_bytes_vec().ok()
    }

    fn address(&mut self, name: &str) -> Result<Ipv4Addr, RCODE> {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if name.is_empty() || !name.bytes().all(plain) || name.parse::<IpAddr>().is_ok() {
            return Err(RCODE::NameError);
        }
        if name == "localhost" || name.ends_with(".localhost") {
            return Ok(Ipv4Addr::LOCALHOST);
        }
        if let Some(address) = self.addresses.get(name) {
            return Ok(*address);
        }
        if self.in_order.len() == MAX_NAMES {
            return Err(RCODE::ServerFailure);
        }
        let (name, address) = (Rc::<str>::from(name), Ipv4Addr::from_bits(FIRST_ADDRESS + self.in_order.len() as u32));
        self.in_order.push(name.clone());
        self.addresses.insert(name, address);
        Ok(address)
    }
}

#[cfg(test)]
mod tests {
    use simple_dns::{Name, Question};

    use super::*;

    fn ask(names: &mut Names, name: &str, kind: TYPE) -> (RCODE, Option<Ipv4Addr>) {
        let mut query = Packet::new_query(7);
        query.questions.push(Question::new(Name::new_unchecked(name), kind.into(), CLASS::IN.into(), false));
        let reply = names.answer(&query.build_bytes_vec().unwrap()).unwrap();
        let reply = Packet::parse(&reply).unwrap();
        let address = reply.answers.first().map(|record| match &record.rdata {
            RData::A(a) => a.address.into(),
            other => panic!("{other:?}"),
        });
        (reply.rcode(), address)
    }

    #[test]
    fn each_name_keeps_an_address_of_its_own() {
        let mut names = Names::default();
        let first = ask(&mut names, "One.Example", TYPE::A).1.unwrap();
        let second = ask(&mut names, "two.example", TYPE::A).1.unwrap();
        assert_eq!(ask(&mut names, "one.example", TYPE::A).1, Some(first));
        assert_eq!((names.name(first), names.name(second)), (Some("one.example"), Some("two.example")));
        assert_eq!(ask(&mut names, "one.example", TYPE::AAAA), (RCODE::NoError, None));
        assert_eq!(ask(&mut names, "app.localhost", TYPE::A).1, Some(Ipv4Addr::LOCALHOST));
        assert_eq!(ask(&mut names, "a b.example", TYPE::A), (RCODE::NameError, None));
    }

    #[test]
    fn the_table_is_bounded() {
        let mut names = Names::default();
        assert!((0..MAX_NAMES).all(|n| names.address(&format!("n{n}.example")).is_ok()));
        assert_eq!(names.address("more.example"), Err(RCODE::ServerFailure));
        assert!(names.address("n0.example").is_ok());
    }
}

//! The system's lists of users, groups, hosts, networks, protocols and services.
//!
//! Users, groups and hosts are looked up through the C library. The rest, and every walk through a whole
//! list, read the files in `/etc`.

use std::net::Ipv4Addr;

use hashbrown::HashMap;
use nix::unistd::{Gid, Group, Uid, User};

use super::calls::{self, AddressInfo};
use super::os_text;
use crate::runtime::perl::{convert, errors};
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Database {
    Users,
    Groups,
    Hosts,
    Networks,
    Protocols,
    Services,
}

/// The fields that a program gets. The name is always first.
type Entry = Vec<Value>;

/// The entries that each walk has still to give.
#[derive(Default)]
struct Walks(HashMap<Database, std::vec::IntoIter<Entry>>);

fn user(user: User) -> Entry {
    let (name, password, details) = (user.name.into(), user.passwd.to_bytes().into(), user.gecos.to_bytes().into());
    let (home, shell) = (os_text(user.dir).into(), os_text(user.shell).into());
    vec![name, password, user.uid.as_raw().into(), user.gid.as_raw().into(), "".into(), "".into(), details, home, shell]
}

fn group(group: Group) -> Entry {
    vec![group.name.into(), group.passwd.to_bytes().into(), group.gid.as_raw().into(), group.mem.join(" ").into()]
}

fn host_entry(name: &[u8], aliases: String, addresses: &[&[u8]]) -> Entry {
    let length = addresses.first().map_or(4, |address| address.len());
    let family = if length == 4 { libc::AF_INET } else { libc::AF_INET6 };
    let head = [name.into(), aliases.into(), family.into(), length.into()];
    head.into_iter().chain(addresses.iter().map(|address| (*address).into())).collect()
}

impl Database {
    fn entries(self) -> Vec<Entry> {
        let file = ["passwd", "group", "hosts", "networks", "protocols", "services"][self as usize];
        let text = std::fs::read(format!("/etc/{file}")).unwrap_or_default();
        String::from_utf8_lossy(&text).lines().filter_map(|line| self.parse(line.split('#').next()?)).collect()
    }

    fn parse(self, line: &str) -> Option<Entry> {
        if let Database::Users | Database::Groups = self {
            return self.named(line.split(':').next()?, "");
        }
        let [name, key, aliases @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let rest: Entry = match self {
            Database::Hosts => {
                return Some(host_entry(
                    key.as_bytes(),
                    aliases.join(" "),
                    &[&name.parse::<Ipv4Addr>().ok()?.octets()],
                ));
            }
            Database::Networks => vec![libc::AF_INET.into(), key.parse::<Ipv4Addr>().ok()?.to_bits().into()],
            Database::Protocols => vec![key.parse::<i32>().ok()?.into()],
            _ => key
                .split_once('/')
                .and_then(|(port, kind)| Some(vec![port.parse::<i32>().ok()?.into(), kind.into()]))?,
        };
        Some([(*name).into(), aliases.join(" ").into()].into_iter().chain(rest).collect())
    }

    /// Where an entry has its number or address.
    fn key_field(self) -> usize {
        match self {
            Database::Hosts => 4,
            Database::Networks => 3,
            _ => 2,
        }
    }

    /// `protocol` matters only to services, and there only if it is not empty.
    fn search(self, protocol: &str, matches: impl Fn(&Entry) -> bool) -> Option<Entry> {
        let is_for = |entry: &Entry| self != Database::Services || protocol.is_empty() || text(&entry[3]) == protocol;
        self.entries().into_iter().find(|entry| is_for(entry) && matches(entry))
    }

    fn named(self, name: &str, protocol: &str) -> Option<Entry> {
        match self {
            Database::Users => User::from_name(name).ok()?.map(user),
            Database::Groups => Group::from_name(name).ok()?.map(group),
            Database::Hosts => {
                let (flags, family, kind) = (libc::AI_CANONNAME, libc::AF_INET, libc::SOCK_STREAM);
                let wanted = AddressInfo { flags, family, kind, ..AddressInfo::default() };
                let answers = calls::resolve(name.as_bytes(), b"", &wanted).ok()?;
                let mut addresses: Vec<&[u8]> = answers.iter().filter_map(|answer| answer.address.get(4..8)).collect();
                addresses.dedup();
                Some(host_entry(answers.first()?.canonical_name.as_ref()?, String::new(), &addresses))
            }
            _ => self.search(protocol, |entry| {
                text(&entry[0]) == name || text(&entry[1]).split(' ').any(|alias| alias == name && !name.is_empty())
            }),
        }
    }

    fn numbered(self, key: &Value, protocol: &str) -> Option<Entry> {
        let number = convert::plain_number(key).clamped();
        match self {
            Database::Users => User::from_uid(Uid::from_raw(number as u32)).ok()?.map(user),
            Database::Groups => Group::from_gid(Gid::from_raw(number as u32)).ok()?.map(group),
            Database::Hosts => {
                let address = convert::plain_text(key);
                let ip = super::sockets::parse_packed_ip(address.bytes())?;
                let [name, _] =
                    calls::name_address(&super::sockets::pack_address(ip, 0, 0, 0), libc::NI_NAMEREQD).ok()?;
                Some(host_entry(&name, String::new(), &[address.bytes()]))
            }
            _ => self.search(protocol, |entry| convert::plain_number(&entry[self.key_field()]).clamped() == number),
        }
    }

    /// `getpwnam` and its kin.
    pub fn by_name(self, host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
        let name = convert::text(host, &arguments[0])?.to_string();
        Ok(shaped(self.named(&name, &arguments.get(1).map(text).unwrap_or_default()), self.key_field(), want))
    }

    /// `getpwuid` and its kin.
    pub fn by_number(self, arguments: &[Value], want: Want) -> Vec<Value> {
        shaped(self.numbered(&arguments[0], &arguments.get(1).map(text).unwrap_or_default()), 0, want)
    }

    /// `getpwent` and its kin.
    pub fn next(self, host: &mut dyn Host, want: Want) -> Flow<Vec<Value>> {
        Ok(shaped(
            host.extension::<Walks>().0.entry(self).or_insert_with(|| self.entries().into_iter()).next(),
            0,
            want,
        ))
    }

    /// `setpwent`, `endpwent` and their kin.
    pub fn rewind(self, host: &mut dyn Host) -> Flow<Value> {
        host.extension::<Walks>().0.remove(&self);
        Ok(Value::True)
    }
}

fn text(value: &Value) -> String {
    convert::plain_text(value).to_string()
}

/// The whole entry for a list, and otherwise one field.
fn shaped(entry: Option<Entry>, field: usize, want: Want) -> Vec<Value> {
    let entry = entry.unwrap_or_default();
    if want == Want::List { entry } else { entry.into_iter().skip(field).take(1).collect() }
}

pub fn getlogin(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(calls::login_name().as_deref().into())
}

/// `crypt PASSWORD, SALT`
pub fn crypt(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (password, salt) = (super::bytes(host, &arguments[0])?, convert::text(host, &arguments[1])?);
    match calls::hash_password(password.bytes(), salt.bytes()) {
        Ok(hash) => Ok(hash.as_deref().into()),
        Err(_) => Err(errors::error(host, "The crypt() function is unimplemented: this system has no libcrypt")),
    }
}

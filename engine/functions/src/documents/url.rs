//! The parts of a URL, as `java.net.URL` finds them. Nothing is decoded, and nothing is fetched.

use hivelet_serde::function::{Functions, Optional};
use hivelet_serde::scalar::trim;
use hivelet_serde::{DataType, Slot};

use crate::collections::numbered;

/// The schemes that Java knows. Any other makes every part NULL.
const PROTOCOLS: [&[u8]; 6] = [b"https", b"http", b"ftp", b"file", b"mailto", b"jar"];

pub(super) fn register(functions: &mut Functions) {
    let description = "The `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `FILE`, `PATH`, `QUERY` or `REF` of a URL. \
        With a key, that parameter of the query.";
    functions.scalar("parse_url(url, part[, key])", description, |call| {
        call.giving(DataType::String).write(|url: &[u8], part: &[u8], Optional(key): Optional<&[u8]>, out: Slot| {
            Url::parse(url)?.part(part, key).map(|part| out.text(part))
        })
    });
    let description = "One row with the parts that `parse_url` gives. `QUERY:key` is a parameter.";
    functions.table("parse_url_tuple(url, part, ...)", description, |call| {
        let count = call.arity(2..)?;
        let columns = numbered("c", 0, vec![DataType::String; count - 1]);
        call.taking(vec![DataType::String; count]).generate(columns, |values, out| {
            let url = values[0].as_bytes().and_then(Url::parse);
            out.push_with(|column, slot| {
                let wanted = values[column + 1].as_bytes().map(|wanted| split_at_first(wanted, b':'));
                if let Some(part) = url.as_ref().zip(wanted).and_then(|(url, (part, key))| url.part(part, key)) {
                    slot.text(part);
                }
            });
        })
    });
}

struct Url<'a> {
    protocol: &'static [u8],
    authority: Option<&'a [u8]>,
    user: Option<&'a [u8]>,
    host: &'a [u8],
    /// The path and the query.
    file: &'a [u8],
    fragment: Option<&'a [u8]>,
}

impl<'a> Url<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let (scheme, rest) = split_at_first(trim(text), b':');
        let protocol = PROTOCOLS.into_iter().find(|known| scheme.eq_ignore_ascii_case(known))?;
        let (rest, fragment) = split_at_first(rest?, b'#');
        let Some(rest) = rest.strip_prefix(b"//").filter(|rest| !rest.starts_with(b"//")) else {
            return Some(Self { protocol, authority: None, user: None, host: b"", file: rest, fragment });
        };
        let (authority, file) = rest.split_at(memchr::memchr2(b'/', b'?', rest).unwrap_or(rest.len()));
        let (user, server) = match split_at_first(authority, b'@') {
            (server, None) => (None, server),
            (_, Some(server)) if server.contains(&b'@') => (None, &b""[..]),
            (user, Some(server)) => (Some(user), server),
        };
        let host_length = match server {
            [b'[', ..] => memchr::memchr(b']', server)? + 1,
            _ => split_at_first(server, b':').0.len(),
        };
        let (host, port) = server.split_at(host_length);
        let is_port = |port: &[u8]| {
            port.is_empty() || str::from_utf8(port).is_ok_and(|port| port.parse::<i32>().is_ok_and(|port| port >= -1))
        };
        (port.is_empty() || is_port(port.strip_prefix(b":")?)).then_some(Self {
            protocol,
            authority: Some(authority),
            user,
            host,
            file,
            fragment,
        })
    }

    fn part(&self, name: &[u8], key: Option<&[u8]>) -> Option<&'a [u8]> {
        match (name, key) {
            (b"QUERY", Some(key)) => {
                let mut parameters = self.part(name, None)?.split(|&byte| byte == b'&');
                parameters.find_map(|parameter| parameter.strip_prefix(key)?.strip_prefix(b"="))
            }
            (_, Some(_)) => None,
            (b"PROTOCOL", _) => Some(self.protocol),
            (b"AUTHORITY", _) => self.authority,
            (b"USERINFO", _) => self.user,
            (b"HOST", _) => Some(self.host),
            (b"FILE", _) => Some(self.file),
            (b"PATH", _) => Some(split_at_first(self.file, b'?').0),
            (b"QUERY", _) => split_at_first(self.file, b'?').1,
            (b"REF", _) => self.fragment,
            _ => None,
        }
    }
}

fn split_at_first(text: &[u8], mark: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(mark, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

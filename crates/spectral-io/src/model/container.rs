//! The frame of a model file: magic, version, named sections and checksum.

const MAGIC: &[u8; 8] = b"\x89SPECREG";
const NEWEST_VERSION: u32 = 2;
const MOST_SECTIONS: usize = 1024;

/// A section's name and its bytes.
pub(super) type Section<'a> = (&'a [u8], &'a [u8]);
pub(super) type OwnedSection = (Vec<u8>, Vec<u8>);

impl crate::Input {
    /// Whether it starts as a model file does.
    pub fn is_model(&self) -> crate::Result<bool> {
        Ok(self.head(MAGIC.len())? == MAGIC)
    }
}

/// Whether a reader that skipped this section would predict wrongly, as a capital letter shows.
pub(super) fn is_essential(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase)
}

/// Version 1 has no essential sections, so its readers refuse exactly the files that they must.
pub(super) fn pack<'a>(sections: impl Iterator<Item = &'a OwnedSection> + Clone) -> Vec<u8> {
    let version = if sections.clone().any(|section| is_essential(&section.0)) { 2_u32 } else { 1 };
    let mut bytes = [MAGIC.as_slice(), &version.to_le_bytes()].concat();
    for (name, body) in sections {
        bytes.push(name.len() as u8);
        bytes.extend_from_slice(name);
        bytes.extend_from_slice(&(body.len() as u64).to_le_bytes());
        bytes.extend_from_slice(body);
    }
    bytes.extend_from_slice(&crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn check_magic(bytes: &[u8]) -> Result<(), String> {
    match bytes {
        [] => Err("is empty, not a model file".into()),
        _ if !bytes.starts_with(MAGIC) => Err("is not a specreg model file".into()),
        _ => Ok(()),
    }
}

pub(super) fn unpack(bytes: &[u8]) -> Result<Vec<Section<'_>>, String> {
    check_magic(bytes)?;
    let damaged =
        || "is a damaged model file: it is cut short, or its checksum is wrong".to_owned();
    let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let (version, mut rest) =
        body.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    let version = u32::from_le_bytes(*version);
    if !(1..=NEWEST_VERSION).contains(&version) {
        return Err(format!(
            "has format version {version}, but this release reads versions up to {NEWEST_VERSION}; update specreg"
        ));
    }
    let mut sections = Vec::new();
    while !rest.is_empty() {
        let next = split_section(&mut rest).filter(|_| sections.len() < MOST_SECTIONS);
        sections.push(next.ok_or("is a damaged model file: its sections don't fit in it")?);
    }
    Ok(sections)
}

fn split_section<'a>(rest: &mut &'a [u8]) -> Option<Section<'a>> {
    let name_len = *rest.split_off_first()?;
    let name = rest.split_off(..usize::from(name_len))?;
    let len = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
    Some((name, rest.split_off(..usize::try_from(len).ok()?)?))
}

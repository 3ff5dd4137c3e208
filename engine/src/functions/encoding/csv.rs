//! RFC 4180 records. CSV libraries forgive stray quotes, which Terraform refuses.

/// Reads the next record from `rest`, whose line ends are all `\n`. Blank lines hold no record.
pub(super) fn next_record(rest: &mut &str) -> Result<Option<Vec<String>>, &'static str> {
    *rest = rest.trim_start_matches('\n');
    if rest.is_empty() {
        return Ok(None);
    }
    let mut fields = vec![field(rest)?];
    while let Some(after) = rest.strip_prefix(',') {
        *rest = after;
        fields.push(field(rest)?);
    }
    if rest.is_empty() || rest.starts_with('\n') {
        Ok(Some(fields))
    } else {
        Err("a quote stands inside a field")
    }
}

fn field(rest: &mut &str) -> Result<String, &'static str> {
    if !rest.starts_with('"') {
        let (field, after) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
        *rest = after;
        return Ok(field.into());
    }
    let mut field = String::new();
    while let Some(opened) = rest.strip_prefix('"') {
        let (part, after) = opened.split_once('"').ok_or("a quote is never closed")?;
        field.push_str(part);
        field.extend(after.starts_with('"').then_some('"'));
        *rest = after;
    }
    Ok(field)
}

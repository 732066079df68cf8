//! Prints one line for each public item in a rustdoc JSON file.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args().nth(1).ok_or("name a rustdoc JSON file")?;
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()?;
    // Of the automatic traits, only these are promised.
    let unpromised = ["Freeze", "Unpin", "UnwindSafe", "!"];
    for item in api.items().map(ToString::to_string) {
        let header = item.split(" for ").next().unwrap_or_default();
        if !(item.starts_with("impl") && unpromised.iter().any(|name| header.contains(name))) {
            println!("{item}");
        }
    }
    Ok(())
}

//! `generate`, and how its tests and graduated ones fit their project.

mod drifting;
mod everyday;
mod fitting;
mod generating;

use crate::support::{Reply, Site};

const PASSWORD: &str = "tr0ub4dor-3";

/// Signing in sets a cookie, without which the list asks to sign in again.
fn pantry() -> Site {
    let site = Site::new(
        "<h1>Sign in</h1><form method=post action=/in><label>Email <input name=e></label>
         <label>Password <input name=p type=password></label><button id=enter>Sign in</button></form>",
    );
    site.route("/in", |visit| {
        if !visit.body.contains(PASSWORD) {
            return Reply::page("<p role=alert>Invalid email or password</p>");
        }
        let headers = vec![("Location", "/list".to_owned()), ("Set-Cookie", "who=ada".to_owned())];
        Reply { status: 303, headers, ..Reply::default() }
    });
    site.route("/list", |visit| {
        Reply::page(if !visit.headers.contains("who=ada") {
            "<h1>Members only</h1>"
        } else {
            r#"<h1>Pantry</h1><table><tr><th>Item<th>
            <tr><td>Oat milk<td><button onclick="hit('oat')">Remove</button>
            <tr><td>Milk<td><button onclick="hit('milk')">Remove</button></table>
            <label>数量 <select><option>1<option>2</select></label>
            <label><input type=checkbox> 冷蔵</label>
            <button role=combobox aria-label=Shelf onclick="shelves.hidden = false"></button>
            <ul id=shelves role=listbox hidden><li role=option onclick="hit('top')">Top</ul>
            <button data-qa=keep onclick="hit('keep ' + document.querySelector('select').value)">保存</button>
            <button onclick="hit('doom')">Delete account</button>"#
        })
    });
    site
}

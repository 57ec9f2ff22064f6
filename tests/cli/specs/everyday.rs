//! Specs as people write them: reuse, values, lists, and `--lint`.

use crate::support::{Site, Workspace, assert_has};

const APP: &str = r##"<form id=door onsubmit="event.preventDefault(); hit(u.value); door.hidden = true">
<label>Email <input id=u></label><label>Password <input type=password></label><button>Enter</button></form>
<output aria-label=Stock>7 left</output>
<div><div class=item>Milk <button onclick=parentNode.remove()><i class=icon-trash>&nbsp;&nbsp;</i></button></div>
<div class=item>Tea <button onclick=parentNode.remove()><i class=icon-trash>&nbsp;&nbsp;</i></button></div></div>
<button onclick=panel.showModal()>Add</button>
<dialog id=panel><label>Title <input id=t></label><label>Due <input id=d type=date></label>
<label>Size <select id=s><option value="">Choose<option value=s>Small<option value=l>Large</select></label>
<button onclick="hit([t.value, d.value, s.value]); document.querySelector('output').value = '6 left';
  document.querySelector('.item').insertAdjacentHTML('afterend', `<div class=item>${t.value}</div>`)">Add</button>
<button aria-label=Close onclick=panel.close()>×</button></dialog>"##;

const SIGN_IN: &str = "## Log in as {user} with password {password}
1. Fill Email with {user} and Password with {password}, then click Enter
2. Wait for the Email field to disappear
";

const SPEC: &str = r#"## Add
1. Log in as ada with password $ADA_PASSWORD
2. Remember Stock as before, and click Add
3. The Size dropdown has the options "Small" and "Large", and the Title field has the focus
4. Enter a unique title, e.g. "Jam"
5. Set Due to tomorrow, select the first option in Size and click Add
6. The POST request to /hit returns 200, and the dialog stays open
7. Close the dialog
8. The list shows "Milk", "Jam" and "Tea" in this order
9. Stock goes down by 1 from $BEFORE, and there are no console errors

## Remove
1. Log in as "bo" with password $ADA_PASSWORD
2. Click the trash icon next to Milk
3. Only "Tea" is listed
"#;

#[test]
fn scenarios_share_a_helper_and_use_values_that_only_the_run_knows() {
    let site = Site::new(APP);
    let mut project = Workspace::new(&site);
    project.set("ADA_PASSWORD", "pl4nted-9");
    project.write("specs/shared/sign-in.md", SIGN_IN);
    project.write("specs/flow.md", SPEC);
    project.generate(&[]).exits(0);
    let test = project.test();
    assert_eq!(test.matches("async function").count(), 1, "{test}");
    for part in [
        "await logInAs(page, 'bo', adaPassword);",
        "Date.now()",
        "getDate() + 1",
        "numberIn(beforeValue) - 1",
        "toHaveCount(1)",
    ] {
        assert_has(&test, part);
    }
    project.write("specs/shared/sign-in.md", SIGN_IN.replace("click Enter", "press Enter"));
    assert_has(&project.tenure(&["generate", "--check"]).exits(1), "has changed");

    site.page("/", &APP.replace("'6 left'", "'5 left'").replace("parentNode.remove()", "0"));
    project.configure("expect: { timeout: 500 }", "");
    assert_has(&project.playwright().exits(1), "2 failed");
}

#[test]
fn lint_names_each_unclear_line_with_no_browser() {
    let mut project = Workspace::bare(&Site::new(""));
    project.set("PATH", "");
    project.write(
        "specs/a.md",
        "## A\n1. Go to /\n2. Smash the \"Pay\" button\n3. Verify everything works\n",
    );
    let linted = project.tenure(&["generate", "--lint", "--verbose"]);
    for part in [
        "specs/a.md:2: Go to /\n  Open /",
        "specs/a.md:3: unclear",
        "\"Pay\"",
        "specs/a.md:4: unclear",
    ] {
        assert_has(&linted.stdout, part);
    }
    linted.exits(1);
}

#[test]
fn init_adds_the_server_beside_those_that_are_there() {
    let project = Workspace::bare(&Site::new(""));
    project.write(".mcp.json", "{\n  \"mcpServers\": {\n    \"z\": {}\n  }\n}\n");
    project.tenure(&["init", "--agent"]).exits(0);
    assert_has(&project.read(".mcp.json"), "\"mcp\"]},\n    \"z\": {}");
    let skill = project.read(".claude/skills/tenure/SKILL.md");
    project.write("specs/a.md", skill.split("```").nth(1).unwrap());
    assert_has(&project.tenure(&["generate", "--lint"]).exits(0), "8 lines read");
}

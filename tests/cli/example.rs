//! The example shop, the demo, and the files in the repository that claim to come from them.

use std::net::{TcpListener, TcpStream};
use std::path::Path;

use crate::support::{Run, Site, Workspace, assert_has, repository, script};

const GENERATED: [&str; 2] = ["specs/order-a-kettle.md", "tests/order-a-kettle.spec.ts"];

fn committed(file: &str) -> String {
    std::fs::read_to_string(repository().join(file)).unwrap()
}

#[test]
fn the_demo_graduates_the_repositorys_test_and_heals_it_with_its_spec() {
    let project = Workspace::bare(&Site::new(""));
    let text = project.tenure(&["demo", "shop"]).exits(0);
    for part in [
        "order-a-kettle is ripening",
        "order-a-kettle is ready",
        "Graduated order-a-kettle",
        "the test fails",
        "Wrote 2 proven repairs",
        "No repair can be written without a review",
    ] {
        assert_has(&text, part);
    }
    for file in GENERATED {
        let healed =
            committed(file).replace("Sign in", "Log in").replace("Add to cart", "Add to basket");
        assert_eq!(project.read(&format!("shop/{file}")), healed);
    }
    let baseline = project.read("shop/.tenure/baseline/tests/order-a-kettle.spec.ts.json");
    assert_has(&baseline, "{ name: 'Add to basket' }");
    assert_has(&project.tenure(&["demo", "shop"]).exits(2), "is not empty");
}

#[test]
fn the_configs_web_server_is_started_for_each_run_and_stopped() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut project = Workspace::new(&Site::new(""));
    project.origin = format!("http://{address}");
    let serve = "require('http').createServer((_, reply) => reply.end('<!doctype html><a href=/next>Next</a>'))";
    project.write("server.cjs", format!("{serve}.listen({}, '127.0.0.1')", address.port()));
    project.configure(
        &format!("webServer: {{ command: 'node server.cjs', url: '{}' }}", project.origin),
        "",
    );
    project.chain(script("await page.click('a');"));
    project.tenure(&["graduate", "flow/chain.json", "--expect-url", "/next"]).exits(0);
    assert!(TcpStream::connect(address).is_err());
}

#[test]
fn the_schema_takes_the_chains_that_tenure_takes() {
    let project = Workspace::bare(&Site::new(""));
    project.link("ajv", "ajv");
    let is_valid = |chain: &str| {
        let validate = "const [, schema, chain] = process.argv; console.log(new (require('ajv'))({ allowUnionTypes: true }).validate(JSON.parse(schema), JSON.parse(chain)))";
        let output = project
            .command(Path::new("node"))
            .args(["-e", validate, &committed("schemas/chain.schema.json"), chain])
            .output();
        Run::from(output.unwrap()).exits(0).trim() == "true"
    };
    assert!(is_valid(&committed("examples/shop/buy-a-teapot.json")));
    assert!(is_valid(
        r#"[{ "tool": "browser_navigate", "params": { "url": "/" } }, { "tool": "browser_navigate_back" }]"#
    ));
    assert!(!is_valid(r#"{ "steps": [{ "arguments": {} }] }"#));
    assert!(!is_valid(r#"[{ "tool": "browser_click", "args": [] }]"#));
}

use super::{quick_project, report};
use crate::support::{Site, Workspace, assert_has};

const PAGES: &str = "export const send = (page) => page.locator('#send');\nexport const go = (page) => page.locator('#save');\n";

/// Two files of two tests each. Both use both locators of one helper, on pages of their own.
fn two_files(site: &Site) -> Workspace {
    let project = quick_project(site);
    project.write("tests/pages.ts", PAGES);
    for name in ["a", "b"] {
        let test = |helper| {
            format!(
                "test('{helper} @all', async ({{ page }}) => {{ await page.goto('/{name}'); await {helper}(page).click(); }});\n"
            )
        };
        project.write(&format!("tests/{name}.spec.ts"), format!("import {{ test }} from '@playwright/test';\nimport {{ go, send }} from './pages';\n{}{}", test("send"), test("go")));
        site.page(
            &format!("/{name}"),
            "<button id=send>Send</button><button id=save>Save</button>",
        );
    }
    project
}

#[test]
fn shards_merge_into_one_machines_baseline_and_repairs_with_conflicts_shown() {
    let site = Site::new("");
    let project = two_files(&site);
    let baseline = || project.read(".tenure/baseline/tests/pages.ts.json");
    project.tenure(&["record"]).exits(0);
    let whole = baseline();
    for shard in [&["record", "--shard", "1/2"][..], &["record", "--", "--shard=2/2"]] {
        project.tenure(shard).exits(0);
        std::fs::remove_dir_all(project.path(".tenure/baseline")).unwrap();
    }
    project.tenure(&["merge"]).exits(0);
    assert_eq!(baseline(), whole);

    site.page("/a", "<button>Send</button><button>Save</button>");
    site.page("/b", "<button>Send</button><a href=#>Save</a>");
    project.tenure(&["heal", "--shard", "1/2"]).exits(1);
    assert_has(&project.tenure(&["merge"]).exits(2), "results for shards 1/2");
    let description = project.tenure(&["heal", "--shard", "2/2", "--format", "markdown"]).stdout;
    assert_has(&description, "## Heal 2 locators");
    assert_has(
        &description,
        "| `tests/pages.ts:1` | `page.locator('#send')` | `page.getByRole('button', { name: 'Send' })` |",
    );
    assert_has(&description, "```diff\n--- a/tests/pages.ts");

    let merged = report(&project, &["merge", "--write"], 1);
    assert_eq!(
        project.read("tests/pages.ts"),
        PAGES.replace("locator('#send')", "getByRole('button', { name: 'Send' })")
    );
    assert_eq!(
        (&merged["tests"]["passed"], &merged["tests"]["failed"]),
        (&2.into(), &2.into()),
        "{merged:#}"
    );
    assert_eq!(merged["leftovers"][0]["cause"], "shards conflict");
    assert_has(
        merged["leftovers"][0]["detail"].as_str().unwrap(),
        "and shard 2/2 wants page.getByRole('link'",
    );
    assert_has(&baseline(), "{ name: 'Send' }");
}

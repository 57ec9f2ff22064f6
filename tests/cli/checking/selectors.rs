//! `invalid-selector` is an error, so it is held to what Playwright and Chromium really refuse.

use serde_json::json;

use super::{report, run};
use crate::support::{Site, Workspace};

const SELECTORS: &str = r##"a|#a|.a.b|#1a|.1a|#-a|#-1|.a\:b|.md:flex|.w-1/2|.w-1\/2|#é|*|a,b|a,|,a|a >|> a|a > > b|a + b ~ c|a..b|#|.|a!|a;|{a}|@a|$a|a b)|(a)|a[|a]|[a]|[a=b]|[a=1]|[a=b c]|[a=b i]|[a="b" i]|[a="b]|[a==b]|[a!=b]|[a=]|[=b]|[a=/b]|[a=b.c]|[a^='b']|[@a='b']|[a="b"][c]|a:hover|a:visible|a:hidden|a:first|a:eq(1)|a:contains("b")|a::before|a:nth-child(2n+1)|a:nth-child(x)|a:nth-child()|a:nth-child(2 of b)|a:not(b, c)|a:not()|a:has(> b)|a:has(b|a:is(b, :text("c"))|a:has-text("b")|a:has-text(b)|a:has-text('it's')|a:has-text(/b/)|a:text-is("b")|a:text-matches("b", "i")|a:right-of(b)|a:near(b, 5)|:nth-match(a, 2)|:light(a)|:scope > a|a:|a:lang(en)|a:checked|a:placeholder-shown|css=a|css=|text=a|text=it's|text="a"|text=/a/i|text=/(/|text=/a/b|text=/(?<!a)b/|#\31 23|#a\.b|a/* > */ b|//*[@b="\"]|role=button[name=/(/]|role=button[pressed][nme="a"]|"a"|'a'|id=1|data-testid=a b|foo=a|a >> b|a >>|>> a|a >> nth=0|a >> nth=x|a >> visible=true|*css=a >> b|role=button|role=button[name="a"]|role=button[name=/a/i]|role=button[nme="a"]|role=button[name="a"|role=|//a|/a|./a|..|(//a)[1]|//a[|//a[@b="c"]|//a[@b='c]|//|//a/|//a[contains(., "b")]|//a[contains(., "b"]|//a[text()="b" and @c]|xpath=a|xpath=.//a/following-sibling::b|xpath=//a[]|Save changes|Sign in!"##;

const ASK: &str = "const { chromium } = require('@playwright/test');
(async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROME_PATH });
  const page = await browser.newPage();
  await page.setContent('<a class=\"a md w-1\" id=a href=#><b>b</b></a>');
  const refused = [];
  for (const [index, selector] of JSON.parse(process.argv[1]).entries()) await page.locator(selector).count().catch(() => refused.push(index));
  console.log(JSON.stringify(refused));
  await browser.close();
})()";

#[test]
fn what_is_called_invalid_is_what_playwright_refuses() {
    let (project, selectors) =
        (Workspace::new(&Site::new("")), Vec::from_iter(SELECTORS.split('|')));
    project.write(
        "tests/all.spec.ts",
        selectors
            .iter()
            .map(|selector| format!("page.locator({});\n", json!(selector)))
            .collect::<String>(),
    );
    let checked = report(&project, &["check", "--quiet"], 1);
    let flagged: Vec<&str> = checked["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| selectors[finding["line"].as_u64().unwrap() as usize - 1])
        .collect();
    let refused: Vec<usize> = serde_json::from_str(
        &run(&project, "node", &["-e", ASK, &json!(selectors).to_string()]).exits(0),
    )
    .unwrap();
    let refused: Vec<&str> = refused.into_iter().map(|index| selectors[index]).collect();
    let only = |these: &[&'static str], those: &[&str]| {
        these.iter().copied().filter(|each| !those.contains(each)).collect::<Vec<_>>()
    };
    assert_eq!((only(&flagged, &refused), only(&refused, &flagged)), (vec![], vec![]));
}

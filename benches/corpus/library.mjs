// A small SQLite database, for the apps that browse one.

import { BOOKS } from './app.mjs';

/** @param {import('./site.mjs').Site} site Gets `library.db` in its folder. */
export function createLibrary(site) {
  const script = `
import sqlite3
db = sqlite3.connect('library.db')
db.executescript('''
    create table authors (id integer primary key, name text unique);
    create table books (id integer primary key, title text, author_id integer references authors(id), year integer);
    create index books_year on books (year);
''')
for title, author, year in ${JSON.stringify(BOOKS)}:
    db.execute('insert or ignore into authors (name) values (?)', [author])
    db.execute('insert into books select null, ?, id, ? from authors where name = ?', [title, year, author])
db.commit()`;
  return site.run('python', '-c', script);
}

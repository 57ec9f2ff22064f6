import { clicking } from '../app.mjs';
import { createLibrary } from '../library.mjs';

/** @type {(site: import('../site.mjs').Site) => string} */
const program = (site) => `
from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_sqlalchemy import SQLAlchemy
from ${site.isOld ? 'flask_babelex' : 'flask_babel'} import Babel
app = Flask('library')
app.config.update(SECRET_KEY='corpus', SQLALCHEMY_DATABASE_URI='sqlite:///${site.folder}/library.db', BABEL_DEFAULT_LOCALE='ru')
Babel(app)
db = SQLAlchemy(app)
class Authors(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(80))
    def __str__(self):
        return self.name
class Books(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    title = db.Column(db.String(80))
    year = db.Column(db.Integer)
    author_id = db.Column(db.ForeignKey('authors.id'))
    author = db.relationship(Authors)
class BookView(ModelView):
    can_view_details = can_export = can_set_page_size = True
    column_searchable_list = ['title']
    column_filters = ['title', 'year']
class AuthorView(ModelView):
    edit_modal = True
admin = Admin(app, name='Библиотека')
admin.add_view(BookView(Books, db.session, name='Книги'))
admin.add_view(AuthorView(Authors, db.session, name='Авторы'))
app.run('${site.host}', ${site.port})`;

const LIST = '/admin/books/';

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'ru',
  heldOut: false,
  port: 18413,
  old: { version: '1.5.3', asOf: '2019-09-01', python: '3.7', pypi: ['flask-admin==1.5.3', 'flask-sqlalchemy', 'flask-babelex'] },
  new: { version: '2.0.0', asOf: '2025-11-15', python: '3.11', pypi: ['flask-admin==2.0.0', 'flask-sqlalchemy', 'flask-babel'] },
  async start(site) {
    await createLibrary(site);
    site.write({ 'library.py': program(site) });
    await site.serve('python', 'library.py');
  },
  pages: {
    books: LIST,
    filtered: `${LIST}?flt0_0=a`,
    menu: clicking(LIST, 'a.dropdown-toggle:has-text("фильтр")'),
    'book-add': `${LIST}new/`,
    'book-edit': `${LIST}edit/?id=1`,
    'book-show': `${LIST}details/?id=1`,
    authors: '/admin/authors/',
    'author-edit': clicking('/admin/authors/', 'td a[data-toggle=modal]'),
  },
};

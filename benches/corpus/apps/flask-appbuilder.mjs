import { clicking, signIn, USER } from '../app.mjs';

/** @type {(site: import('../site.mjs').Site) => string} */
const program = (site) => `
from flask import Flask
import flask_appbuilder
app = Flask('library')
app.config.update(
    SECRET_KEY='corpus',
    SQLALCHEMY_DATABASE_URI='sqlite:///${site.folder}/app.db',
    BABEL_DEFAULT_LOCALE='de',
    LANGUAGES={'de': {'flag': 'de', 'name': 'Deutsch'}, 'en': {'flag': 'gb', 'name': 'English'}},
)
with app.app_context():
    security = flask_appbuilder.AppBuilder(app, flask_appbuilder.SQLA(app).session).sm
    security.add_user('${USER.name}', 'Ada', 'Admin', '${USER.email}', security.find_role('Admin'), '${USER.password}')
    for name in ['alice', 'bruno', 'chiyo']:
        security.add_user(name, name.title(), 'Reader', name + '@example.com', security.add_role('Readers'), name)
app.run('${site.host}', ${site.port})`;

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'de',
  heldOut: false,
  port: 18405,
  old: {
    version: '2.1.13',
    asOf: '2019-09-10',
    later: { 'flask-openid': '2021-10-01' },
    python: '3.7',
    pypi: ['flask-appbuilder==2.1.13', 'setuptools'],
  },
  new: { version: '4.8.0', asOf: '2025-08-01', python: '3.11', pypi: ['flask-appbuilder==4.8.0'] },
  start(site) {
    site.write({ 'library.py': program(site) });
    return site.serve('python', 'library.py');
  },
  pages: {
    login: '/login/',
    home: (page) => signIn(page, '/login/'),
    users: '/users/list/',
    menu: clicking('/users/list/', '.navbar a.dropdown-toggle'),
    'user-show': '/users/show/2',
    'user-edit': '/users/edit/2',
    'user-add': '/users/add',
    roles: '/roles/list/',
    profile: '/users/userinfo/',
    password: '/resetmypassword/form',
  },
};

import { signIn } from '../app.mjs';
import { startDjango } from '../django.mjs';

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'ja',
  heldOut: false,
  port: 18401,
  old: { version: '2.0.13', asOf: '2019-03-01', python: '3.8', pypi: ['django==2.0.13'] },
  new: { version: '5.2.7', asOf: '2025-11-01', python: '3.11', pypi: ['django==5.2.7'] },
  start: (site) =>
    startDjango(site, {
      settings: `
LANGUAGE_CODE = 'ja'
# The old release's migrations do not run on a current SQLite.
MIGRATION_MODULES = {name: None for name in ['admin', 'auth', 'contenttypes', 'sessions', 'sites']}`,
      urls: `
from django.contrib import admin
from django.urls import path
urlpatterns = [path('admin/', admin.site.urls)]`,
    }),
  pages: {
    login: '/admin/login/',
    home: (page) => signIn(page, '/admin/'),
    users: '/admin/auth/user/',
    'user-edit': '/admin/auth/user/2/change/',
    'user-add': '/admin/auth/user/add/',
    'user-delete': '/admin/auth/user/2/delete/',
    groups: '/admin/auth/group/',
    'group-edit': '/admin/auth/group/1/change/',
    password: '/admin/password_change/',
  },
};

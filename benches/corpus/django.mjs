// A minimal project around a Django app.

import { USER } from './app.mjs';

/** @import { Site } from './site.mjs' */

const CONTRIB = ['admin', 'auth', 'contenttypes', 'sessions', 'messages', 'staticfiles', 'sites'];
const MIDDLEWARE = [
  'django.contrib.sessions.middleware.SessionMiddleware',
  'django.middleware.csrf.CsrfViewMiddleware',
  'django.contrib.auth.middleware.AuthenticationMiddleware',
  'django.contrib.messages.middleware.MessageMiddleware',
];
const PROCESSORS = [
  'django.template.context_processors.request',
  'django.template.context_processors.i18n',
  'django.contrib.auth.context_processors.auth',
  'django.contrib.messages.context_processors.messages',
];

/**
 * @param {Site} site
 * @param {{ settings: string, urls: string, seed?: string }} project Python, added to the basics.
 */
export async function startDjango(site, { settings, urls, seed = '' }) {
  site.write({
    'settings.py': `
SECRET_KEY = 'corpus'
DEBUG = True
SITE_ID = 1
USE_TZ = True
ROOT_URLCONF = 'urls'
STATIC_URL = '/static/'
MEDIA_URL = '/media/'
DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db.sqlite3'}}
INSTALLED_APPS = ${JSON.stringify(CONTRIB.map((name) => `django.contrib.${name}`))}
MIDDLEWARE = ${JSON.stringify(MIDDLEWARE)}
PROCESSORS = ${JSON.stringify(PROCESSORS)}
TEMPLATES = [{
    'BACKEND': 'django.template.backends.django.DjangoTemplates',
    'APP_DIRS': True,
    'OPTIONS': {'context_processors': PROCESSORS},
}]
${settings}`,
    'urls.py': urls,
    'seed.py': `
import django
django.setup()
from django.contrib.auth.models import Group, User
from django.core.management import call_command
call_command('migrate', run_syncdb=True, verbosity=0)
admin = User.objects.create_superuser('${USER.name}', '${USER.email}', '${USER.password}')
for name in ['Editors', 'Readers', 'Support']:
    Group.objects.create(name=name)
for name in ['alice', 'bruno', 'chiyo', 'dora']:
    User.objects.create_user(name, name + '@example.com', first_name=name.title())
${seed}`,
  });
  site.env.DJANGO_SETTINGS_MODULE = 'settings';
  await site.run('python', 'seed.py');
  await site.serve('python', '-m', 'django', 'runserver', '--noreload', site.address);
}

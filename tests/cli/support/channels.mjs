// An app whose pages send an order by every channel that a browser has. It prints its port, appends
// each order that arrives to received.log, and ends when its input closes. The button's label and
// its order are the two lines of state.txt.

import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const post = (order) => `fetch('/order', { method: 'POST', body: ${order}, keepalive: true })`;
const socket = "const socket = new WebSocket(`ws://${location.host}/live`)";
const scripts = {
  '/worker.js': `onmessage = ({ data }) => ${post('data')}; postMessage('ready')`,
  '/socket-worker.js': `${socket}; onmessage = ({ data }) => socket.send(data); socket.onopen = () => postMessage('ready')`,
  '/shared-worker.js': `onconnect = ({ ports: [port] }) => { port.onmessage = ({ data }) => ${post('data')}; port.postMessage('ready') }`,
  '/service-worker.js': `onmessage = ({ data }) => ${post('data')}`,
};

function page(channel) {
  const [label, verb] = readFileSync('state.txt', 'utf8').split('\n');
  const order = `'${verb}-${channel}'`;
  const address = `/order?do=${verb}-${channel}`;
  const button = (code, setUp = 'ready()') =>
    `<button hidden>${label}</button><script>const button = document.querySelector('button');
     const ready = () => (button.hidden = false); ${setUp}; button.onclick = () => { ${code} }</script>`;
  const worker = (file) => button(`worker.postMessage(${order})`, `const worker = new Worker('${file}'); worker.onmessage = ready`);
  return {
    fetch: button(post(order)),
    routed: button(post(order)),
    beacon: button(`navigator.sendBeacon('/order', ${order})`),
    form: `<form method=post action=/order><input type=hidden name=do value=${order}><button>${label}</button></form>`,
    link: `<a role=button href="${address}">${label}</a>`,
    popup: button(`open('${address}')`),
    socket: button(`socket.send(${order})`, `${socket}; socket.onopen = ready`),
    worker: worker('/worker.js'),
    'socket-worker': worker('/socket-worker.js'),
    'shared-worker': button(`fetch('/seen', { method: 'POST' }); port.postMessage(${order})`, "const { port } = new SharedWorker('/shared-worker.js'); port.onmessage = ready"),
    'service-worker': button(
      `worker.postMessage(${order})`,
      `let worker; navigator.serviceWorker.register('/service-worker.js');
       navigator.serviceWorker.ready.then(({ active }) => ready((worker = active)))`,
    ),
  }[channel];
}

const receive = (order) => appendFileSync('received.log', `${order.replace('do=', '')}\n`);

const server = createServer(async (request, response) => {
  const { pathname, search } = new URL(request.url, 'http://app');
  if (pathname === '/order') receive(search.slice(1) + Buffer.concat(await request.toArray()));
  response.setHeader('Content-Type', scripts[pathname] ? 'text/javascript' : 'text/html');
  response.end(scripts[pathname] ?? `<link rel=icon href=data:,>${page(pathname.slice(1)) ?? 'Done'}`);
});

server.on('upgrade', (request, connection) => {
  const key = `${request.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash('sha1').update(key).digest('base64');
  connection.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  connection.on('error', () => {});
  // A short text frame: two bytes of header, four of mask, then the text.
  connection.on('data', (frame) => {
    if (frame[0] === 0x81) receive(String(frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)])));
  });
});

server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('end', () => process.exit(0)).resume();

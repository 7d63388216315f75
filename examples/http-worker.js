// Sends a batch of jobs over HTTP, and works through them with leases. It needs no library.
const broker = process.env.HTTP_URL ?? 'http://127.0.0.1:8161';

async function call(method, path, body) {
  const response = await fetch(broker + path, { method, body });
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

const jobs = [{ body: 'resize kea.png' }, { body: 'resize tui.png' }];
await call('POST', '/api/batch/jobs?type=queue', JSON.stringify(jobs));

for (;;) {
  // If this program dies, the job returns to the queue after 30 s.
  const job = await call('GET', '/api/message/jobs?type=queue&lease=30000&readTimeout=0');
  if (job.status === 204) break;
  const text = await job.text();
  const attempt = Number(job.headers.get('JMSXDeliveryCount'));
  const fails = text.includes('tui') && attempt === 1;
  await call('POST', `${job.headers.get('lease')}/${fails ? 'nack' : 'ack'}`);
  console.log(`${fails ? 'Failed' : 'Done'}: ${text} (attempt ${attempt})`);
}

-- Varies the user id. The requests are built beforehand, so that wrk stays cheap.
local requests, sent = {}, 0
function init()
  for user = 1, 1000 do requests[user] = wrk.format(nil, wrk.path .. "&user=" .. user * 7919) end
end
function request()
  sent = sent + 1
  return requests[sent % 1000 + 1]
end

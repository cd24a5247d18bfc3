//! Plays the server on a connection that goes no further: TLS if the client starts it, then HTTP/1.1 or HTTP/2.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use soundstage_wire::Stream;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::answer::{Answer, Site};
use crate::trace::Outcome;
use crate::{Gateway, Host};

const TLS_HANDSHAKE_RECORD: u8 = 0x16;
/// How long a refused client has to show that it speaks HTTP. One that waits for the server to speak is then reset.
const REFUSAL_PATIENCE: Duration = Duration::from_secs(1);
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(60);
/// For a request's headers, counted from the end of the last request.
const IDLE_DEADLINE: Duration = Duration::from_secs(600);
const MAX_HEADER_BYTES: u32 = 64 * 1024;
const MAX_HTTP2_STREAMS: u32 = 32;
const HTTP2_WINDOW: u32 = 256 * 1024;

pub(crate) async fn serve(gateway: Arc<Gateway>, host: Host, port: u16, stream: Stream, answer: Answer) {
    let refused = matches!(answer, Answer::Refusal { .. });
    let site = Arc::new(Site { gateway, host, port, answer });
    let mut stream = BufReader::new(stream);
    let first = timeout(if refused { REFUSAL_PATIENCE } else { IDLE_DEADLINE }, stream.fill_buf()).await;
    let spoken = match first.ok().and_then(Result::ok).and_then(|bytes| bytes.first().copied()) {
        None => Ok(()),
        Some(TLS_HANDSHAKE_RECORD) => match handshake(&site, stream).await {
            Ok(tls) => {
                let http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
                speak_http(site.clone(), tls, http2).await
            }
            Err(cause) => {
                Err(format!("TLS failed, perhaps because the client does not trust the sandbox's authority: {cause}"))
            }
        },
        Some(b'A'..=b'Z') => speak_http(site.clone(), stream, false).await,
        Some(_) => Err("the client spoke neither TLS nor HTTP".into()),
    };
    // A refused connection is in the trace already.
    if let (Err(reason), false) = (spoken, refused) {
        site.gateway.recorder.connection(&site.host, port, Outcome::Failed, Some(reason));
    }
}

async fn handshake(
    site: &Site,
    stream: BufReader<Stream>,
) -> Result<TlsStream<BufReader<Stream>>, Box<dyn std::error::Error + Send + Sync>> {
    let acceptor = TlsAcceptor::from(site.gateway.authority.server_for(&site.host)?);
    Ok(timeout(HANDSHAKE_DEADLINE, acceptor.accept(stream)).await??)
}

async fn speak_http(
    site: Arc<Site>,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    http2: bool,
) -> Result<(), String> {
    let keep_alive = matches!(site.answer, Answer::Clone(_));
    let service = service_fn(move |request| {
        let site = site.clone();
        async move { Ok::<_, Infallible>(site.respond(request).await) }
    });
    let served = if http2 {
        http2::Builder::new(TokioExecutor::new())
            .max_concurrent_streams(MAX_HTTP2_STREAMS)
            .max_header_list_size(MAX_HEADER_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW)
            .serve_connection(TokioIo::new(stream), service)
            .await
    } else {
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_DEADLINE)
            .max_buf_size(MAX_HEADER_BYTES as usize)
            .half_close(true)
            .keep_alive(keep_alive)
            .serve_connection(TokioIo::new(stream), service)
            .await
    };
    match served {
        Err(error) if error.is_parse() => Err(format!("the request was not valid HTTP: {error}")),
        // Any other error is the client hanging up.
        _ => Ok(()),
    }
}
